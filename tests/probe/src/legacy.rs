//! A resource that takes over SDKv2 state, in which `note` was called `comment`.

use interlock::{Cx, Model, Resource, Result, Value};

use crate::Probe;

#[derive(Model)]
pub(crate) struct Legacy {
    note: Option<String>,
    owner: Option<String>,
    tags: Option<Vec<String>>,
    #[tf(default = true)]
    enabled: bool,
    #[tf(block)]
    extra: Vec<Extra>,
}

#[derive(Model)]
struct Extra {
    text: Option<String>,
}

impl Resource for Legacy {
    type Provider = Probe;
    const TYPE_NAME: &str = "probe_legacy";
    const VERSION: u32 = 1;
    const LEGACY: bool = true;

    fn upgrade(_version: u32, state: &mut Value) -> Result<()> {
        state.insert("note", state.get("comment").clone());
        Ok(())
    }

    async fn create(self, _probe: &Probe, _cx: &Cx) -> Result<Self> {
        Ok(self)
    }

    async fn read(self, _probe: &Probe, _cx: &Cx) -> Result<Option<Self>> {
        Ok(Some(self))
    }

    async fn update(self, _prior: Self, _probe: &Probe, _cx: &Cx) -> Result<Self> {
        Ok(self)
    }

    async fn delete(self, _probe: &Probe, _cx: &Cx) -> Result<()> {
        Ok(())
    }
}
