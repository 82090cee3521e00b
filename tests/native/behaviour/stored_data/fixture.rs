//! A fixture on disk: each object's database as SQL, and notes of what the outside world knew.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use crate::behaviour::shop::*;
use crate::world::REGISTRY;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const NOTES: &str = "notes.jsonl";

pub struct Fixture {
    pub folder: PathBuf,
    /// Each is `[kind, note]`.
    notes: Vec<Value>,
}

impl Fixture {
    pub fn all() -> Vec<Self> {
        let entries = fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().path());
        let read = |folder: PathBuf| {
            let lines = fs::read_to_string(folder.join(NOTES)).unwrap();
            Self { notes: lines.lines().map(|line| line.parse().unwrap()).collect(), folder }
        };
        entries.filter(|path| path.is_dir()).map(read).collect()
    }

    pub fn of_first_release() -> Self {
        Self::all().into_iter().find(|it| it.folder.ends_with("schema-1-1")).unwrap()
    }

    /// Named for the schema versions of an endpoint and of the registry.
    pub fn folder_for(world: &World) -> PathBuf {
        let [endpoint, registry] = ["shop", REGISTRY].map(|it| schema_version(&world.db(it)));
        Path::new(FIXTURES).join(format!("schema-{endpoint}-{registry}"))
    }

    pub fn write(world: &World, endpoints: &[&str], notes: &[Value]) {
        let folder = Self::folder_for(world);
        fs::create_dir(&folder).expect("a released schema's fixture is never written again");
        let lines: Vec<_> = notes.iter().map(|note| format!("{note}\n")).collect();
        fs::write(folder.join(NOTES), lines.concat()).unwrap();
        for object in endpoints.iter().chain([&REGISTRY]) {
            fs::write(sql_file(&folder, object), dump(&world.db(object))).unwrap();
        }
    }

    /// The deployment as it was left, with today's code.
    pub fn open(&self) -> World {
        println!("opening {:?}", self.folder);
        let world = World::new(0);
        let deployment = self.notes("deployment").next().unwrap();
        for (name, value) in deployment["vars"].as_object().unwrap() {
            world.set_var(name, text(value));
        }
        advance_to(&world, deployment["now"].as_i64().unwrap());
        let endpoints = deployment["endpoints"].as_array().unwrap().iter().map(text);
        for object in endpoints.chain([REGISTRY.to_owned()]) {
            let sql = fs::read_to_string(sql_file(&self.folder, &object)).unwrap();
            world.db(&object).execute_batch(&sql).unwrap();
        }
        world
    }

    pub fn notes(&self, kind: &str) -> impl Iterator<Item = &Value> {
        let notes: Vec<_> = self.notes.iter().filter(|it| it[0] == kind).map(|it| &it[1]).collect();
        assert!(!notes.is_empty(), "{:?} notes no {kind}", self.folder);
        notes.into_iter()
    }
}

fn sql_file(folder: &Path, object: &str) -> PathBuf {
    folder.join(format!("{}.sql", if object == REGISTRY { "registry" } else { object }))
}

pub fn schema_version(db: &Connection) -> i64 {
    db.query_row("SELECT max(version) FROM schema_version", [], |row| row.get(0)).unwrap()
}

/// The statements that make this database again.
pub fn dump(db: &Connection) -> String {
    let mut statements = column(db, "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL");
    for table in column(db, "SELECT name FROM sqlite_schema WHERE type = 'table'") {
        let quoted = format!("SELECT 'quote(' || name || ')' FROM pragma_table_info('{table}')");
        let values = column(db, &quoted).join(" || ', ' || ");
        let rows = column(db, &format!("SELECT {values} FROM {table}"));
        statements.extend(rows.iter().map(|row| format!("INSERT INTO {table} VALUES ({row})")));
    }
    statements.join(";\n") + ";\n"
}
