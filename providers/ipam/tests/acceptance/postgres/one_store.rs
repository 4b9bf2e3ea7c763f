//! Runs that name one database reach one table, or fail with the cause.

use interlock_test::mentions;

use super::*;

const TABLES: &str = "SELECT schemaname FROM pg_tables WHERE tablename = 'prefixes' ORDER BY 1";

/// Makes a login with a schema of its own, and gives its URL.
fn login(url: &str, name: &str) -> Result<String> {
    sql(url, &format!("CREATE USER {name} PASSWORD '{PASSWORD}'"))?;
    sql(url, &format!("CREATE SCHEMA AUTHORIZATION {name}"))?;
    Ok(as_user(url, &format!("{name}:{PASSWORD}")))
}

fn in_schema(url: &str, schema: &str) -> String {
    format!("{url}?options=-csearch_path%3D{schema}")
}

#[test]
fn logins_with_schemas_of_their_own_share_one_table() -> Result<()> {
    let (url, _) = database(Postgres::shared()?)?;
    let ann = client(&login(&url, "ann")?, blocks(1))?;
    ann.apply()?;
    let bens_url = login(&url, "ben")?;
    let mut ben = client(&bens_url, blocks(1))?;
    mentions(&ben.apply_error()?, &["permission denied for schema ann", "USAGE"])?;
    // The server passes over a schema that the login may not use.
    ben.env(URL_VARIABLE, in_schema(&bens_url, "ann,ben"));
    mentions(&ben.apply_error()?, &["permission denied for schema ann"])?;

    sql(&url, "GRANT USAGE ON SCHEMA ann TO ben; GRANT ALL ON ann.prefixes TO ben")?;
    mentions(&ben.env(URL_VARIABLE, &bens_url).apply_error()?, &[RANGE, "already exists"])?;
    ben.config(tenant(1))?;
    ben.apply()?;
    assert_eq!(agreed_blocks(&Store::Database(in_schema(&url, "ann")), &[&ann, &ben])?, 2);
    assert_eq!(sql(&url, TABLES)?, "ann");

    sql(&url, "ALTER TABLE ann.prefixes ENABLE ROW LEVEL SECURITY")?;
    mentions(&ben.plan_error()?, &["Row-level security", "ann.prefixes"])
}

#[test]
fn several_tables_are_named_and_each_opens_by_its_schema() -> Result<()> {
    let (url, _) = database(Postgres::shared()?)?;
    sql(&url, r#"CREATE SCHEMA "It's ""odd"""; CREATE SCHEMA plain"#)?;
    let odd = in_schema(&url, "%22It's%5C%20%22%22odd%22%22%22");
    let mut first = client(&odd, blocks(1))?;
    first.apply()?;
    client(&in_schema(&url, "plain"), blocks(1))?.apply()?;
    assert_eq!(sql(&url, TABLES)?, "It's \"odd\"\nplain");

    let errors = first.env(URL_VARIABLE, &url).plan_error()?;
    mentions(&errors, &["several stores", "odd", "plain.prefixes", "search_path%3D", "pull"])?;
    first.env(URL_VARIABLE, &odd).expect_no_changes()?;

    let nowhere = client(&in_schema(&url, "absent"), blocks(1))?;
    mentions(&nowhere.apply_error()?, &["search_path names no schema"])
}

#[test]
fn pgoptions_places_the_first_table_and_never_makes_a_second() -> Result<()> {
    let (url, _) = database(Postgres::shared()?)?;
    sql(&url, "CREATE SCHEMA nets; CREATE SCHEMA other")?;
    let mut owner = client(&url, blocks(1))?;
    owner.env("PGOPTIONS", "-c search_path=nets").apply()?;
    let mut ws = client(&url, tenant(1))?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&Store::Database(in_schema(&url, "nets")), &[&owner, &ws])?, 2);

    ws.config(blocks(1))?;
    let errors = ws.env("PGOPTIONS", "--search-path=other").apply_error()?;
    mentions(&errors, &["PGOPTIONS", "nets.prefixes"])?;
    assert_eq!(sql(&url, TABLES)?, "nets");
    Ok(())
}

#[test]
fn variables_and_files_in_the_home_folder_lead_to_the_same_database() -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let server = Postgres::shared()?;
    let (url, store) = database(server)?;
    let owner = client(&format!(" {url}\r\n"), blocks(0))?;
    owner.apply()?;
    let (without_database, name) = url.rsplit_once('/').unwrap_or_default();
    let mut ws = client(without_database, tenant(1))?;
    mentions(&ws.env("PGDATABASE", "").apply_error()?, &["PGDATABASE", "empty"])?;
    ws.env("PGDATABASE", name).apply()?;

    let folder = server.socket_folder().display();
    let port = server.port();
    let service = format!("[ipam]\nhost={folder}\nport={port}\ndbname={name}\npassfile=~/secrets");
    ws.write(".pg_service.conf", service)?;
    ws.write("secrets", format!("*:*:*:postgres:{PASSWORD}"))?;
    std::fs::set_permissions(ws.path("secrets"), PermissionsExt::from_mode(0o600))?;
    ws.config(tenant(2))?;
    let home = ws.dir().to_owned();
    ws.env("HOME", home).env("PGDATABASE", "postgres").env("PGSERVICE", "ipam");
    let shown = ws.env(URL_VARIABLE, "user=postgres sslmode=require").trace().apply()?.text();
    assert_eq!(agreed_blocks(&store, &[&ws])?, 2);
    keeps_secret(&ws, &shown, PASSWORD)
}

#[test]
fn pgdatabase_does_not_abandon_a_store_in_the_default_database() -> Result<()> {
    let (url, store) = database(Postgres::shared()?)?;
    sql(&url, &format!("CREATE USER cleo SUPERUSER PASSWORD '{PASSWORD}'; CREATE DATABASE cleo"))?;
    let cleos_url = as_user(&url, &format!("cleo:{PASSWORD}"));
    let (without_database, name) = cleos_url.rsplit_once('/').unwrap_or_default();
    client(without_database, blocks(1))?.apply()?;

    let mut ws = client(without_database, blocks(1))?;
    let errors = ws.env("PGDATABASE", name).apply_error()?;
    mentions(&errors, &["PGDATABASE", r#""cleo""#, "postgres_url"])?;
    assert!(!store.exists()?);
    Ok(())
}

#[test]
fn a_standby_is_passed_over_for_the_primary() -> Result<()> {
    let primary = Postgres::shared()?;
    let mut standby = Postgres::start()?;
    let url_on = |ports: &[u16]| {
        let servers: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
        format!("postgres://postgres:{PASSWORD}@{}/replicated", servers.join(","))
    };
    for server in [primary, &standby] {
        sql(&server.create_database()?, "CREATE DATABASE replicated")?;
    }
    standby.demote()?;
    let mut ws = client(&url_on(&[standby.port(), primary.port()]), blocks(1))?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&Store::Database(url_on(&[primary.port()])), &[&ws])?, 1);

    provider(&ws, r#"lock_timeout = "100ms""#)?;
    ws.env(URL_VARIABLE, url_on(&[standby.port()]));
    let destroy = ws.try_run(&["destroy", "-json", "-auto-approve", "-refresh=false"])?;
    mentions(&destroy.failure()?.errors(), &["standby", "primary"])?;
    assert_eq!(ws.state()?.addresses().len(), 2);
    Ok(())
}
