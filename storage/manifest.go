package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
)

// formatVersion rises with every change to what is stored that an older program would misread.
const formatVersion = 1

// manifest is one version of a database. Once read or committed it is immutable.
type manifest struct {
	FormatVersion int       `json:"format_version"`
	Generation    int64     `json:"generation"`
	Commits       []commit  `json:"commits"` // the latest, oldest first
	Tables        []*table  `json:"tables"`
	Retired       []retired `json:"retired,omitempty"`

	catalog catalog.Catalog
}

// absent is the manifest of a database that is not created yet. It is told from the empty
// manifest that creation writes by its address, so that no copy of it can pass for it.
var absent = &manifest{}

// commit is the record of one generation.
type commit struct {
	Version int64     `json:"version"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
}

// table is a definition and its rows.
type table struct {
	Schema *catalog.Table `json:"schema"`
	Folder string         `json:"folder"`
	// Stamp is new whenever the rows change, and Shrunk whenever some are removed.
	Stamp  string `json:"stamp"`
	Shrunk string `json:"shrunk,omitempty"`
	Lists  []list `json:"lists,omitempty"`
}

// retired is a file that the generations from Since up to Until name, and no later one.
type retired struct {
	Path  string `json:"path"`
	Since int64  `json:"since"`
	Until int64  `json:"until"`
}

func (m *manifest) table(id catalog.ID) *table {
	for _, t := range m.Tables {
		if t.Schema.ID == id {
			return t
		}
	}
	return nil
}

func decodeManifest(file string, encoded []byte) (*manifest, error) {
	m := &manifest{}
	err := json.Unmarshal(encoded, m)
	if m.FormatVersion > formatVersion {
		e := errs.New(errs.Corrupt, "the database has format version %d, and this Penstock reads up to %d", m.FormatVersion, formatVersion)
		e.File = file
		return nil, errs.Hinted(e, "upgrade Penstock")
	}
	if err == nil && m.FormatVersion < 1 {
		e := errs.Hinted(errs.New(errs.Corrupt, "this is not the manifest of a Penstock database"), "name another folder")
		e.File = file
		return nil, e
	}
	if err == nil {
		err = verifySeal(encoded)
	}
	if err == nil {
		err = m.validate()
	}
	if err != nil {
		return nil, errs.Damaged(file, "%v", err)
	}
	return m, nil
}

// validate keeps rule 1, and builds the catalog.
func (m *manifest) validate() (err error) {
	var schemas []*catalog.Table
	for _, t := range m.Tables {
		if t == nil || t.Schema == nil {
			return fmt.Errorf("table %d has no schema", len(schemas)+1)
		}
		if err := validName(t.Folder, tablesDir); err != nil {
			return err
		}
		for _, l := range t.Lists {
			if err := l.validate(); err != nil {
				return err
			}
		}
		schemas = append(schemas, t.Schema)
	}
	for _, r := range m.Retired {
		if err := validName(r.Path, tablesDir, listsDir); err != nil {
			return err
		}
	}
	m.catalog, err = catalog.Of(schemas)
	return err
}

// validName accepts only a name that stays inside one of the folders.
func validName(name string, folders ...string) error {
	for _, folder := range folders {
		if strings.HasPrefix(name, folder+"/") && fs.ValidPath(name) && filepath.IsLocal(name) && !strings.Contains(name, `\`) {
			return nil
		}
	}
	return fmt.Errorf("path %q is not inside %s/", name, folders[0])
}

// A sealed file is a JSON object whose last field is the CRC-32 of all the bytes before that
// field. JSON alone would let a flipped digit pass.
const sealFormat = `,"checksum":"%08x"}` + "\n"

func seal[T any](object *T) ([]byte, error) {
	encoded, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	body := encoded[:len(encoded)-len("}")]
	return fmt.Appendf(body, sealFormat, crc32.ChecksumIEEE(body)), nil
}

func verifySeal(encoded []byte) error {
	body := encoded[:max(0, len(encoded)-len(fmt.Sprintf(sealFormat, 0)))]
	if !bytes.Equal(encoded[len(body):], fmt.Appendf(nil, sealFormat, crc32.ChecksumIEEE(body))) {
		return errors.New("it fails its checksum")
	}
	return nil
}
