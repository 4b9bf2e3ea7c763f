use std::cell::RefCell;

use interlock::{Catalog, Cx, Model, Provider, Result};

#[derive(Model)]
struct Empty {}

struct Acme(RefCell<String>);

impl Provider for Acme { //~ cannot be shared between threads safely
    type Config = Empty;
    const TYPE_NAME: &str = "acme";

    fn register(_: &mut Catalog<Self>) {}

    async fn configure(_: Empty, _: &Cx) -> Result<Self> {
        Ok(Self(RefCell::default()))
    }
}

fn main() {}
