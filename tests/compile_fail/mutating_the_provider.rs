use std::collections::HashMap;

use interlock::{Catalog, Cx, DataSource, Model, Provider, Result};

#[derive(Model)]
struct Empty {}

struct Acme {
    locks: HashMap<String, bool>,
}

impl Provider for Acme {
    type Config = Empty;
    const TYPE_NAME: &str = "acme";

    fn register(_: &mut Catalog<Self>) {}

    async fn configure(_: Empty, _: &Cx) -> Result<Self> {
        Ok(Self { locks: HashMap::new() })
    }
}

impl DataSource for Empty {
    type Provider = Acme;
    const TYPE_NAME: &str = "acme_empty";

    async fn read(self, acme: &Acme, _: &Cx) -> Result<Self> {
        acme.locks.insert("project".to_owned(), true); //~ cannot borrow `acme.locks` as mutable
        Ok(self)
    }
}

fn main() {}
