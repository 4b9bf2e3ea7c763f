//! The claims of blocks that were released, in a table beside the store's. A login without the
//! rights for it goes without.

use interlock::Cx;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::session::{Attempt, SILENCE, ask};

fn table_beside(store: &str) -> String {
    let schema = store.rsplit_once('.').map_or("public", |(schema, _)| schema);
    format!("{schema}.interlock_released")
}

/// Part of the release's transaction. The ledger gives only claims of hex digits.
pub async fn record(client: &Client, cx: &Cx, store: &str, claims: &[String]) -> Attempt<()> {
    let (table, claims) = (table_beside(store), claims.join(","));
    let body = format!(
        "BEGIN
            BEGIN
                CREATE TABLE IF NOT EXISTS {table}
                    (claim text PRIMARY KEY, released timestamptz NOT NULL DEFAULT now());
            EXCEPTION WHEN insufficient_privilege THEN NULL;
            END;
            DELETE FROM {table} WHERE released < now() - interval '90 days';
            INSERT INTO {table} (claim) SELECT unnest('{{{claims}}}'::text[]) ON CONFLICT DO NOTHING;
        EXCEPTION WHEN insufficient_privilege OR undefined_table THEN NULL;
        END"
    );
    let sql = format!("DO E'{}'", body.replace('\\', r"\\").replace('\'', "''"));
    ask(cx, SILENCE, client.batch_execute(&sql)).await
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
