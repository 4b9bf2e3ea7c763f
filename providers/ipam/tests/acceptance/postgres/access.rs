//! Choosing the database, logging in, rights, and what goes into the table.

use interlock_test::{free_port, mentions};

use super::*;

#[test]
fn the_argument_beats_the_variable_and_so_does_a_file() -> Result<()> {
    let (mut ws, by_variable) = workspace(Setup::POSTGRES, blocks(1))?;
    let (url, by_argument) = database(Postgres::shared()?)?;
    ws.write("variables.tf", r#"variable "url" {}"#)?;
    ws.env("TF_VAR_url", &url).trace();

    provider(&ws, r#"postgres_url = var.url; file = "own.json""#)?;
    mentions(&ws.plan_error()?, &["only one", "file", "postgres_url"])?;
    provider(&ws, "postgres_url = var.url")?;
    let shown = ws.apply()?.text() + &ws.read("terraform.tfstate")?;
    assert_eq!(agreed_blocks(&by_argument, &[&ws])?, 1);
    keeps_secret(&ws, &shown, PASSWORD)?;
    ws.destroy()?;

    provider(&ws, r#"file = "own.json""#)?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&Store::at(ws.path("own.json")), &[&ws])?, 1);
    assert!(!by_variable.exists()? && !ws.path(DEFAULT_FILE).exists());
    Ok(())
}

#[test]
fn a_url_that_is_unknown_at_plan_is_used_at_apply() -> Result<()> {
    let (url, store) = database(Postgres::shared()?)?;
    let late = block(r#"resource "terraform_data" "url""#, &format!("input = {url:?}"));
    let (ws, default) = workspace(Cli::Tofu, blocks(1) + &late)?;
    provider(&ws, "postgres_url = terraform_data.url.output")?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 1);
    assert!(!default.exists()?);
    Ok(())
}

#[test]
fn a_url_that_does_not_work_says_why_and_shows_no_password() -> Result<()> {
    const WRONG: &str = "wrong-7f3a1";
    let server = Postgres::shared()?;
    let (url, store) = database(server)?;
    let wrong = as_user(&url, &format!("postgres:{WRONG}"));
    let closed = format!("127.0.0.1:{}", free_port()?);
    let cases: &[(String, &[&str])] = &[
        (wrong.clone(), &["password authentication failed", "postgres_url"]),
        (as_user(&url, "postgres") + "?password=" + WRONG, &["password authentication failed"]),
        (as_user(&url, "postgres"), &["password", "postgres_url"]),
        (format!("{url}x"), &["does not exist", "Create the database"]),
        (format!("postgres://postgres:{WRONG}@{closed}/db"), &["Cannot reach", &closed, "refused"]),
        (format!("{wrong}?sslmode=always"), &["sslmode must be"]),
        (format!("{wrong}?colour=red"), &["parameter \"colour\"", "postgres://USER"]),
        (as_user(&url, &format!("postgres:p@{WRONG}")), &["percent-encoded"]),
        (wrong.replace("postgres://", "mysql://"), &["postgres://"]),
    ];
    let mut ws = client(&url, blocks(1))?;
    provider(&ws, r#"lock_timeout = "200ms""#)?;
    let mut shown = String::new();
    for (url, phrases) in cases {
        let errors = ws.env(URL_VARIABLE, url).trace().apply_error()?;
        mentions(&errors, phrases)?;
        shown += &errors;
    }
    keeps_secret(&ws, &shown, WRONG)?;
    keeps_secret(&ws, &shown, PASSWORD)?;
    assert!(!store.exists()? && ws.state()?.addresses().is_empty());
    Ok(())
}

#[test]
fn any_password_works_in_the_url_or_in_pgpassword() -> Result<()> {
    const ODD: &str = "p@ss:/?#%41 é&";
    const ENCODED: &str = "p%40ss%3A%2F%3F%23%2541%20%C3%A9%26";
    let (url, store) = database(Postgres::shared()?)?;
    sql(&url, &format!("CREATE USER odd SUPERUSER PASSWORD '{ODD}'"))?;
    let mut ws = client(&as_user(&url, &format!("odd:{ENCODED}")), blocks(1))?;
    let mut shown = ws.env("PGPASSWORD", "loses to the URL").trace().apply()?.text();

    ws.config(blocks(2))?;
    shown += &ws.env(URL_VARIABLE, as_user(&url, "odd")).env("PGPASSWORD", ODD).apply()?.text();
    assert_eq!(agreed_blocks(&store, &[&ws])?, 2);
    keeps_secret(&ws, &shown, ODD)?;
    keeps_secret(&ws, &shown, ENCODED)
}

#[test]
fn select_is_enough_to_plan_and_missing_rights_are_named() -> Result<()> {
    let (url, store) = database(Postgres::shared()?)?;
    let guest = as_user(&url, &format!("guest:{PASSWORD}"));
    sql(&url, &format!("CREATE USER guest PASSWORD '{PASSWORD}'"))?;
    sql(&url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")?;
    let mut ws = client(&guest, blocks(1))?;
    let mut shown = ws.trace().apply_error()?;
    mentions(&shown, &["permission denied", "CREATE on the schema"])?;

    ws.env(URL_VARIABLE, &url).apply()?;
    let before = store.text()?;
    shown += &ws.env(URL_VARIABLE, &guest).plan_error()?;
    mentions(&shown, &["permission denied for table prefixes", "SELECT"])?;

    sql(&url, "GRANT SELECT ON prefixes TO guest")?;
    ws.expect_no_changes()?;
    ws.config(blocks(2))?;
    mentions(&ws.apply_error()?, &["permission denied for table prefixes", "INSERT"])?;

    sql(&url, "GRANT INSERT, UPDATE, DELETE ON prefixes TO guest")?;
    sql(&url, "ALTER USER guest SET default_transaction_read_only = on")?;
    mentions(&ws.apply_error()?, &["ipam_allocation.a[1]", "read-only"])?;
    assert_eq!(store.text()?, before);
    assert_eq!(agreed_blocks(&store, &[&ws])?, 1);

    sql(&url, "ALTER USER guest RESET ALL")?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 2);
    keeps_secret(&ws, &shown, PASSWORD)
}

#[test]
fn names_and_descriptions_stay_text() -> Result<()> {
    let texts = [
        "'); DROP TABLE prefixes; --",
        r#"a\'b\\"c\"#,
        r"\u0000",
        "$1 $$ {a,NULL}",
        "é\n\t\u{1}🌐",
    ];
    let (ws, store) = workspace(Setup::POSTGRES, pool(RANGE))?;
    let configure = |texts: &[&str]| {
        let each =
            format!("for_each = {{ for i, text in {} : i => text }}", serde_json::json!(texts));
        let notes = "size = 24\nname = each.value\ndescription = each.value";
        let body = format!("{each}\npool_id = ipam_pool.p.id\n{notes}");
        ws.write("more.tf", format!("resource \"ipam_allocation\" \"a\" {{\n{body}\n}}\n"))
    };
    // The others in its batch must not fail with it.
    configure(&[&texts[..], &["nul\0here"]].concat())?;
    let errors = ws.apply_error()?;
    assert_eq!(errors.lines().count(), 1, "{errors}");
    mentions(&errors, &[r#"ipam_allocation.a["5"]"#, "NUL", "`name`"])?;

    assert_eq!(agreed_blocks(&store, &[&ws])?, texts.len());
    for (index, text) in texts.iter().enumerate() {
        let record = store.record(&cidr(&ws, &format!("a[\"{index}\"]"))?)?;
        assert_eq!([&record["Meta"]["Name"], &record["Meta"]["Description"]], [text; 2]);
    }
    configure(&texts)?;
    ws.expect_no_changes()
}

#[test]
fn a_damaged_row_or_a_foreign_table_is_named_and_left_alone() -> Result<()> {
    let (url, store) = database(Postgres::shared()?)?;
    let ws = client(&url, blocks(1))?;
    sql(&url, "CREATE TABLE prefixes (dialling_code text)")?;
    mentions(&ws.apply_error()?, &[&store.name()?, "not go-ipam's"])?;

    store.remove()?;
    store.write(r#"{"root": {"10.9.0.0/16": {"Cidr": 7}}}"#)?;
    let before = store.text()?;
    mentions(&ws.apply_error()?, &[&store.name()?, "10.9.0.0/16", "Repair"])?;
    assert_eq!(store.text()?, before);
    Ok(())
}
