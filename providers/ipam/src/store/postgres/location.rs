//! Which table is the store.
//!
//! The default `search_path` starts with a schema named after the login, so the bare name
//! `prefixes` can mean another table for each user. A database therefore has one store, wherever
//! it is, unless the connection string chooses a schema.

use interlock::{Cx, Error, Result, bail};
use tokio_postgres::{Client, Row};

use super::address::Address;
use super::connect;
use super::libpq::{Parameters, Source};
use super::session::{Attempt, SILENCE, ask};

/// One row for each table with go-ipam's name and columns, or one row of nulls. The catalog lists
/// those that this login may not use too.
const TABLES: &str = "SELECT current_setting('search_path'), quote_ident(current_schema()),
        n.nspname::text, quote_ident(n.nspname), row_security_active(c.oid)
    FROM (SELECT) AS always
    LEFT JOIN pg_catalog.pg_class c ON c.relname = 'prefixes'
        AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
        AND 2 = (SELECT count(*) FROM pg_catalog.pg_attribute
            WHERE attrelid = c.oid AND attname IN ('cidr', 'prefix'))
    LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    ORDER BY 3";

const CHOOSE: &str = "options=-csearch_path%3DSCHEMA";

/// Who sets `search_path`.
#[derive(Clone, Copy)]
pub enum SchemaChoice {
    /// The server, the database or the login, so that it may differ between logins.
    Default,
    /// The connection string. Tables in other schemas are other stores.
    String,
    /// This variable, which other runs may lack.
    Variable(&'static str),
}

impl SchemaChoice {
    pub fn new(parameters: &Parameters) -> Self {
        let options = parameters.get("options").unwrap_or_default().to_lowercase();
        let sets_path = options.replace('-', "_").contains("search_path=");
        if !sets_path || options.contains("$user") {
            return Self::Default;
        }
        match parameters.source("options") {
            Some(Source::String) => Self::String,
            Some(Source::Variable(name)) => Self::Variable(name),
            None => Self::Default,
        }
    }
}

/// The store's table.
pub enum Location {
    /// Its qualified name, quoted for SQL.
    Table(String),
    /// There is none yet, and this would be its name.
    Vacant(String),
    /// There is none, and `search_path` offers no schema for it.
    NoSchema,
}

struct Table {
    schema: String,
    name: String,
    hides_rows: bool,
}

pub async fn locate(client: &Client, cx: &Cx, choice: SchemaChoice) -> Attempt<Location> {
    let rows = ask(cx, SILENCE, client.query_typed(TABLES, &[])).await?;
    Ok(interpret(&rows, choice)?)
}

/// Fails if a variable chose a database without a store, while the same connection string has one
/// in its default database.
pub async fn refuse_second_database(client: &Client, cx: &Cx, address: &Address) -> Attempt<()> {
    let Some((variable, default)) = address.with_default_database() else { return Ok(()) };
    if let Location::Table(_) = locate(client, cx, address.schema_choice).await? {
        return Ok(());
    }
    // Usually there is no such database, or this login may not use it.
    let Ok(other) = connect::open(&default, cx).await else { return Ok(()) };
    if let Location::Table(_) = locate(&other.client, cx, address.schema_choice).await? {
        let database = default.config.get_dbname().unwrap_or_default();
        let summary = format!("{variable} leads away from the store in the database {database:?}");
        return Err(Error::new(summary).hint("Name the right database in `postgres_url`.").into());
    }
    Ok(())
}

fn interpret(rows: &[Row], choice: SchemaChoice) -> Result<Location> {
    let Some(first) = rows.first() else { bail!("The server did not list its tables") };
    let mut tables = Vec::new();
    for row in rows {
        if let Some(schema) = row.try_get(2)? {
            let name = format!("{}.prefixes", row.try_get::<_, &str>(3)?);
            tables.push(Table { schema, name, hides_rows: row.try_get(4)? });
        }
    }
    match choose(&tables, &schemas_in(first.try_get(0)?), choice)? {
        Some(Table { name, hides_rows: true, .. }) => {
            Err(Error::new(format!("Row-level security may hide blocks in {name} from this login"))
                .hint("Turn it off for the table, or give the login BYPASSRLS."))
        }
        Some(table) => Ok(Location::Table(table.name.clone())),
        None => match first.try_get::<_, Option<&str>>(1)? {
            Some(schema) => Ok(Location::Vacant(format!("{schema}.prefixes"))),
            None => Ok(Location::NoSchema),
        },
    }
}

fn choose<'a>(
    tables: &'a [Table],
    path: &[String],
    choice: SchemaChoice,
) -> Result<Option<&'a Table>> {
    let on_path = path.iter().find_map(|schema| tables.iter().find(|t| t.schema == *schema));
    let names = || tables.iter().map(|table| table.name.as_str()).collect::<Vec<_>>().join(", ");
    match (choice, tables) {
        (_, []) => Ok(None),
        (SchemaChoice::String, _) => Ok(on_path),
        (SchemaChoice::Variable(_), _) if on_path.is_some() => Ok(on_path),
        (SchemaChoice::Variable(variable), _) => Err(Error::new(format!(
            "The search_path from {variable} leads away from the store in {}",
            names()
        ))
        .hint(format!(
            "Unset {variable} to use that store. For a separate one, add {CHOOSE} to \
             `postgres_url`."
        ))),
        (SchemaChoice::Default, [only]) => Ok(Some(only)),
        (SchemaChoice::Default, _) => {
            Err(Error::new(format!("The database holds several stores: {}", names())).hint(
                format!(
                    "If they are meant to be separate, add {CHOOSE} to each workspace's \
                     `postgres_url`. If not, they may have handed out the same ranges: with that \
                     parameter, `terraform-provider-ipam pull` one and `push` it into the other, \
                     which refuses conflicts. Then drop or rename the first table."
                ),
            ))
        }
    }
}

/// The names in a `search_path`. The server's own list leaves out a schema that this login may not
/// use, which would pass over the store in it.
fn schemas_in(path: &str) -> Vec<String> {
    let mut schemas = vec![String::new()];
    let mut is_quoted = false;
    let mut characters = path.chars().peekable();
    while let Some(character) = characters.next() {
        let kept = match character {
            '"' if is_quoted && characters.next_if_eq(&'"').is_some() => Some('"'),
            '"' => {
                is_quoted = !is_quoted;
                None
            }
            _ if is_quoted => Some(character),
            ',' => {
                schemas.push(String::new());
                None
            }
            _ => Some(character.to_ascii_lowercase()).filter(|c| !c.is_ascii_whitespace()),
        };
        if let Some(schema) = schemas.last_mut() {
            schema.extend(kept);
        }
    }
    schemas
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_path_is_split_as_the_server_splits_it() {
        assert_eq!(schemas_in(r#"Nets, "A, ""b""",public"#), ["nets", r#"A, "b""#, "public"]);
    }
}
