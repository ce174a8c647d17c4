package migrations

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"strings"
	"testing/fstest"

	"github.com/golang-migrate/migrate/v4"
	_ "github.com/golang-migrate/migrate/v4/database/postgres"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// tool is a migration tool. Like its command, it connects anew for each call.
type tool interface {
	// moveTo migrates up or down to a version.
	moveTo(ctx context.Context, url string, version int) error
	// recorded returns the version that the tool has recorded, and whether it is in doubt of it.
	recorded(ctx context.Context, url string) (version int, dirty bool, _ error)
	// force ends a doubt.
	force(url string, version int) error
}

// tools makes each tool from files named as in testdata.
var tools = map[string]func(fstest.MapFS) tool{
	"goose":          newGoose,
	"golang-migrate": func(files fstest.MapFS) tool { return golangMigrate{files} },
}

type gooseTool struct{ files fs.FS }

// newGoose joins the two directions of each migration into one file.
func newGoose(files fstest.MapFS) tool {
	joined := fstest.MapFS{}
	for path, up := range files {
		if name, isUp := strings.CutSuffix(path, ".up.sql"); isUp {
			text := "-- +goose Up\n" + string(up.Data) + "-- +goose Down\n" + string(files[name+".down.sql"].Data)
			joined[name+".sql"] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return gooseTool{joined}
}

func (g gooseTool) with(url string, use func(*goose.Provider) error) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 60))
	if err != nil {
		return err
	}
	db, err := sql.Open("pgx", url)
	if err != nil {
		return err
	}
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, g.files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	return use(provider)
}

func (g gooseTool) moveTo(ctx context.Context, url string, version int) error {
	return g.with(url, func(p *goose.Provider) error {
		current, err := p.GetDBVersion(ctx)
		if err != nil {
			return err
		}
		move := p.UpTo
		if int64(version) < current {
			move = p.DownTo
		}
		_, err = move(ctx, int64(version))
		return err
	})
}

func (g gooseTool) recorded(ctx context.Context, url string) (int, bool, error) {
	var version int64
	err := g.with(url, func(p *goose.Provider) (err error) {
		version, err = p.GetDBVersion(ctx)
		return err
	})
	return int(version), false, err
}

func (gooseTool) force(string, int) error { return errors.New("goose is never in doubt") }

type golangMigrate struct{ files fs.FS }

func (g golangMigrate) with(url string, use func(*migrate.Migrate) error) error {
	files, err := iofs.New(g.files, ".")
	if err != nil {
		return err
	}
	m, err := migrate.NewWithSourceInstance("iofs", files, url)
	if err != nil {
		return err
	}
	defer m.Close()
	if err := use(m); !errors.Is(err, migrate.ErrNoChange) && !errors.Is(err, migrate.ErrNilVersion) {
		return err
	}
	return nil
}

func (g golangMigrate) moveTo(_ context.Context, url string, version int) error {
	if version == 0 {
		return g.with(url, (*migrate.Migrate).Down)
	}
	return g.with(url, func(m *migrate.Migrate) error { return m.Migrate(uint(version)) })
}

func (g golangMigrate) recorded(_ context.Context, url string) (_ int, dirty bool, _ error) {
	var version uint
	err := g.with(url, func(m *migrate.Migrate) (err error) {
		version, dirty, err = m.Version()
		return err
	})
	return int(version), dirty, err
}

func (g golangMigrate) force(url string, version int) error {
	return g.with(url, func(m *migrate.Migrate) error { return m.Force(version) })
}
