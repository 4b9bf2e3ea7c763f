//! A list without an end, and an action that reports its progress.

use interlock::{
    Action, Cx, Identified, Listed, Model, NoFilter, Resource, Result, Results, Secret, bail,
};

use crate::Probe;

#[derive(Model)]
pub(crate) struct Number {
    #[tf(replace)]
    value: i64,
}

impl Resource for Number {
    type Provider = Probe;
    const TYPE_NAME: &str = "probe_number";

    async fn create(self, _probe: &Probe, _cx: &Cx) -> Result<Self> {
        Ok(self)
    }

    async fn read(self, _probe: &Probe, _cx: &Cx) -> Result<Option<Self>> {
        match self.value {
            2 => Ok(None),
            3 => bail!("Three cannot be read"),
            _ => Ok(Some(self)),
        }
    }

    async fn delete(self, _probe: &Probe, _cx: &Cx) -> Result<()> {
        Ok(())
    }
}

impl Identified for Number {
    type Identity = Self;

    fn identity(&self) -> Option<Self> {
        Some(Self { value: self.value })
    }

    async fn locate(identity: Self, _probe: &Probe, _cx: &Cx) -> Result<Self> {
        Ok(identity)
    }
}

impl Listed for Number {
    type Filter = NoFilter;

    async fn list(_: NoFilter, _: &Probe, results: &Results<'_, Self>, _: &Cx) -> Result<()> {
        for first in (0..).step_by(2) {
            results.extend(vec![Self { value: first }, Self { value: first + 1 }]).await?;
        }
        Ok(())
    }
}

#[derive(Model)]
pub(crate) struct Count {
    #[tf(default = 2)]
    up_to: u8,
}

impl Action for Count {
    type Provider = Probe;
    const TYPE_NAME: &str = "probe_count";

    async fn invoke(self, _probe: &Probe, cx: &Cx) -> Result<()> {
        let token = Secret::new("fake-action-token");
        for number in 1..=self.up_to {
            assert!(number < 3, "too far");
            cx.progress(format!("Counted {number} with {}", token.expose()));
        }
        Ok(())
    }
}
