//! The claims of blocks that were released, in a table beside the store's. A login without the
//! rights for it goes without.

use interlock::Cx;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::session::{Attempt, SILENCE, ask};

/// A statement that fails would end the release's transaction, so the rights are checked first.
const RIGHTS: &str =
    "SELECT to_regclass($1) IS NULL AND has_schema_privilege(to_regnamespace($2), 'CREATE'),
    (SELECT bool_and(has_table_privilege(to_regclass($1), needed))
        FROM unnest(ARRAY['SELECT', 'INSERT', 'DELETE']) AS needed)";

fn schema_of(store: &str) -> &str {
    store.rsplit_once('.').map_or("public", |(schema, _)| schema)
}

fn table_beside(store: &str) -> String {
    format!("{}.interlock_released", schema_of(store))
}

/// Part of the release's transaction.
pub async fn record(client: &Client, cx: &Cx, store: &str, claims: &[String]) -> Attempt<()> {
    let table = table_beside(store);
    let schema = schema_of(store);
    let rights = ask(
        cx,
        SILENCE,
        client.query_typed(RIGHTS, &[(&table, Type::TEXT), (&schema, Type::TEXT)]),
    )
    .await?;
    let holds =
        |column: usize| rights.first().is_some_and(|row| row.try_get(column).unwrap_or(false));
    let may_create = holds(0);
    let may_write = holds(1);
    if may_create {
        let sql = format!(
            "CREATE TABLE {table} (claim text PRIMARY KEY, released timestamptz NOT NULL DEFAULT \
             now())"
        );
        ask(cx, SILENCE, client.batch_execute(&sql)).await?;
    } else if !may_write {
        return Ok(());
    }
    let sql = format!(
        "WITH expired AS (DELETE FROM {table} WHERE released < now() - interval '90 days')
         INSERT INTO {table} (claim) SELECT unnest($1) ON CONFLICT DO NOTHING"
    );
    ask(cx, SILENCE, client.query_typed(&sql, &[(&claims, Type::TEXT_ARRAY)])).await.map(drop)
}

pub async fn has(client: &Client, cx: &Cx, store: &str, claim: &str) -> Attempt<bool> {
    let table = table_beside(store);
    let is_readable = "SELECT 1 WHERE has_table_privilege(to_regclass($1), 'SELECT')";
    if ask(cx, SILENCE, client.query_typed(is_readable, &[(&table, Type::TEXT)])).await?.is_empty()
    {
        return Ok(false);
    }
    let sql = format!("SELECT 1 FROM {table} WHERE claim = $1");
    Ok(!ask(cx, SILENCE, client.query_typed(&sql, &[(&claim, Type::TEXT)])).await?.is_empty())
}
