package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// namespace is the columns that FROM makes visible.
type namespace struct {
	tables  []string // those that have a name
	columns []visible
	byName  map[string][]visible
}

type visible struct {
	table string
	output
}

func (n *namespace) add(table string, outputs []output) {
	if n.byName == nil {
		n.byName = map[string][]visible{}
	}
	if table != "" {
		n.tables = append(n.tables, table)
	}
	for _, o := range outputs {
		name := catalog.Fold(o.name)
		n.columns, n.byName[name] = append(n.columns, visible{table, o}), append(n.byName[name], visible{table, o})
	}
}

func (n *namespace) hasTable(name ast.Name) bool {
	return slices.ContainsFunc(n.tables, func(t string) bool { return catalog.Fold(t) == fold(name) })
}

// of returns those of some columns that belong to a table, which is nil for any.
func of(table *ast.Name, columns []visible) []visible {
	return slices.DeleteFunc(slices.Clone(columns), func(v visible) bool { return table != nil && catalog.Fold(v.table) != fold(*table) })
}

func (b *binder) scopeOf(n *namespace) scope {
	return scope{timed: true, column: func(ref *ast.ColumnRef) (*expr.Expr, error) { return b.resolve(n, ref) }}
}

func (b *binder) resolve(n *namespace, ref *ast.ColumnRef) (*expr.Expr, error) {
	name := errs.Quote(ref.Name.Text)
	switch found := of(ref.Table, n.byName[fold(ref.Name)]); {
	case n.byName == nil:
		return nil, errs.Hinted(errs.New(errs.Bind, "there is no column %s here", name), "a text takes single quotes")
	case ref.Table != nil && !n.hasTable(*ref.Table):
		e := errs.Unknown("table", ref.Table.Text, n.tables)
		e.Hint = cmp.Or(e.Hint, "write the column's name alone")
		return nil, e
	case len(found) == 0:
		var names []string
		for _, v := range of(ref.Table, n.columns) {
			names = append(names, v.name)
		}
		e := unknownColumn(ref.Name, names)
		if len(n.tables) == 1 {
			e.Table = n.tables[0]
		}
		return nil, b.src.Locate(ref.Name.Offset, e)
	case len(found) > 1 && found[0].table == found[1].table:
		return nil, errs.Hinted(errs.New(errs.Bind, "two columns are called %s", name), "give one another name with AS")
	case len(found) > 1:
		return nil, errs.Hinted(errs.New(errs.Bind, "column %s is in more than one table", name), "write %[2]s.%[1]s or %[3]s.%[1]s", ref.Name.Text, found[0].table, found[1].table)
	case b.variables[found[0].id].typ.Kind == types.Null:
		return nil, errs.Hinted(errs.New(errs.Bind, "column %s is nested, or of a type that Penstock lacks", name), "read it with another tool; compaction keeps it as it is")
	default:
		return b.read(found[0].output), nil
	}
}

// read returns a column of FROM. One that is a bare NULL stays that, and can still take any type.
func (b *binder) read(o output) *expr.Expr {
	if o.value.Type.Kind == types.Null {
		return o.value
	}
	return expr.Column(o.id, o.name, b.variables[o.id].typ)
}

func (b *binder) from(s *ast.Select, visible withs) (relation, *namespace, error) {
	names := &namespace{}
	if s.From == nil {
		return &given{rows: &vec.Batch{Rows: 1}}, names, nil
	}
	r, err := b.tableRef(s.From, names, visible)
	for i := 0; i < len(s.Joins) && err == nil; i++ {
		clause, j, before := &s.Joins[i], &joined{left: r, outer: s.Joins[i].Left}, len(b.variables)
		if j.right, err = b.tableRef(&clause.Table, names, visible); err != nil {
			break
		}
		for id := before; j.outer && id < len(b.variables); id++ {
			b.variables[id].notNull = false
		}
		var on *expr.Expr
		if on, err = b.condition(clause.On, b.scopeOf(names), "ON"); err == nil {
			j.on, r = on.Conjuncts(), j
		}
	}
	return r, names, err
}

// tableRef binds one table of FROM, and adds its columns to names.
func (b *binder) tableRef(ref *ast.TableRef, names *namespace, visible withs) (_ relation, err error) {
	const weight = 1000 // in columns: a statement reads at most about a thousand tables
	if err := b.spend(weight); err != nil {
		return nil, b.src.Locate(ref.Pos.Offset, err)
	}
	var r *result
	alias := ref.Name
	switch w := visible[fold(ref.Name)]; {
	case ref.Query != nil:
		r, err = b.bindQuery(ref.Query, visible)
	case w != nil && ref.Version == nil:
		r, err = b.bindWith(w)
	default:
		var t *catalog.Table
		if t, err = b.source(ref); err == nil {
			alias.Text = t.Name
			r, err = b.bindTable(t)
		}
	}
	if err != nil {
		return nil, b.src.Locate(ref.Pos.Offset, err)
	}
	if ref.Alias != nil {
		alias = ref.Alias.Name
	}
	if names.hasTable(alias) {
		return nil, b.refuse(alias.Offset, fmt.Sprintf("FROM has %s twice", errs.Quote(alias.Text)), "give one another name with AS")
	}
	names.add(alias.Text, r.outputs)
	return r.relation, nil
}

func (b *binder) bindWith(w *namedQuery) (*result, error) {
	r, err := b.bindQuery(&w.Query, w.sees)
	if err != nil {
		return nil, err
	}
	if len(w.Columns) > len(r.outputs) {
		return nil, b.refuse(w.Name.Offset, fmt.Sprintf("%s names %d columns, and its query has %d", errs.Quote(w.Name.Text), len(w.Columns), len(r.outputs)), "name no more than it has")
	}
	for i, name := range w.Columns {
		r.outputs[i].name = name.Text
	}
	return r, nil
}

// source returns the table that FROM names, as it is now or was in a version.
func (b *binder) source(ref *ast.TableRef) (*catalog.Table, error) {
	if ref.Version == nil {
		return b.readable(ref.Name, true)
	}
	v, err := b.constant(ref.Version)
	if err != nil {
		return nil, err
	}
	if !v.Valid || !v.Type.IsInteger() {
		return nil, b.refuse(ref.Version.Offset(), v.Literal()+" is not a version", "give its number, as SHOW HISTORY has it")
	}
	t, err := b.TableAt(ref.Name.Text, v.Int)
	return t, b.src.Locate(ref.Version.Offset(), err)
}

func (b *binder) bindTable(t *catalog.Table) (*result, error) {
	extent, err := b.Extent(t)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(b.scanned, t.Name) {
		b.scanned = append(b.scanned, t.Name)
	}
	if b.Catalog().ByID(t.ID) == t { // an earlier version cannot change, and an external table is not watched
		b.plan.Reads = append(b.plan.Reads, t.ID)
	}
	r := &result{relation: &stored{span: span{len(b.variables), len(t.Columns) + 1}, table: t, extent: extent}}
	for _, c := range t.Columns {
		id := b.newVariable(c.Name, c.Type, c.NotNull)
		r.outputs = append(r.outputs, output{c.Name, id, b.ref(id)})
	}
	b.newVariable("row", types.Of(types.BigInt), true)
	return r, b.spend(len(t.Columns))
}
