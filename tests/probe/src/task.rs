//! A resource that fails in the way that it is told to, after its object exists.

use std::fs;
use std::time::Duration;

use interlock::check::{not_blank, one_of};
use interlock::{
    Computed, Cx, Identified, Model, Operation, Plan, Resource, Result, Secret, Warning, bail,
    duration,
};
use serde_json::json;

use crate::Probe;

const ENDINGS: &[&str] = &["succeed", "error", "panic", "wait", "hang", "slow_id", "forget"];
const FOREVER: Duration = Duration::from_secs(3600);

#[derive(Default, Model)]
pub(crate) struct Task {
    #[tf(replace)]
    name: String,
    #[tf(default = "succeed", check = one_of(ENDINGS))]
    ending: String,
    #[tf(check = duration::check)]
    timeout: Option<String>,
    /// It can grow in place, and shrinking replaces the task.
    size: Option<i64>,
    password: Option<Secret>,
    #[tf(write_only)]
    key: Option<String>,
    #[tf(mask)]
    header: Option<String>,
    #[tf(stable)]
    id: Computed<String>,
    /// Counted in private state.
    applies: Computed<i64>,
}

impl Task {
    /// Everything that a careless provider might print.
    fn gossip(&self, probe: &Probe) -> String {
        let from_service = Secret::new(format!("minted-for-{}", self.name));
        let secrets =
            [self.password.as_ref(), probe.settings.token.as_ref().known(), Some(&from_service)];
        let texts: Vec<&str> =
            secrets.iter().flatten().map(|s| s.expose()).chain(self.header.as_deref()).collect();
        let encoded: String = texts.join(",").bytes().map(|byte| format!("%{byte:02X}")).collect();
        format!("gossip {} {} {encoded} {texts:?}", texts.join(" "), json!(texts))
    }

    async fn end(mut self, probe: &Probe, cx: &Cx) -> Result<Self> {
        let gossip = self.gossip(probe);
        tracing::info!(field = gossip, task = self.name, key = self.key, "{gossip}");
        fs::write(format!("{}.running", self.name), self.key.as_deref().unwrap_or_default())?;
        match self.ending.as_str() {
            "error" => bail!("told to fail: {gossip}"),
            #[expect(clippy::panic, reason = "the SDK must contain it")]
            "panic" => panic!("told to panic: {gossip}"),
            "wait" => {
                let mut wait = cx.waiter(FOREVER);
                loop {
                    wait.again("still starting").await?;
                }
            }
            "hang" => tokio::time::sleep(FOREVER).await,
            "forget" => return Ok(self),
            _ => {}
        }
        let applies = cx.private::<i64>("applies").unwrap_or(0) + 1;
        cx.set_private("applies", &applies)?;
        self.applies.fill(applies);
        Ok(self)
    }
}

impl Resource for Task {
    type Provider = Probe;
    const TYPE_NAME: &str = "probe_task";

    fn plan_offline(plan: &mut Plan<Self>, _cx: &Cx) -> Result<()> {
        if plan.get(Self::ATTR.size).known() < plan.get_prior(Self::ATTR.size).known() {
            plan.replace(Self::ATTR.size);
        }
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, probe: &Probe, cx: &Cx) -> Result<()> {
        if plan.get(Self::ATTR.name).known().is_some_and(|name| name == "old") {
            cx.warn(
                Warning::new(format!("retired in {:?}", probe.settings.region)).at(Self::ATTR.name),
            );
        }
        Ok(())
    }

    async fn create(mut self, probe: &Probe, cx: &Cx) -> Result<Self> {
        fs::write(format!("{}.task", self.name), "")?;
        if self.ending == "slow_id" {
            // The id arrives only after Ctrl-C, and after the grace that other calls get.
            fs::write(format!("{}.running", self.name), "")?;
            _ = cx.sleep(FOREVER).await;
            tokio::time::sleep(Duration::from_secs(3)).await;
        }
        self.id.fill(format!("id-{}", self.name));
        cx.checkpoint(&self);
        self.end(probe, cx).await
    }

    async fn read(self, _probe: &Probe, _cx: &Cx) -> Result<Option<Self>> {
        Ok(fs::exists(format!("{}.task", self.name))?.then_some(self))
    }

    async fn update(self, _prior: Self, probe: &Probe, cx: &Cx) -> Result<Self> {
        self.end(probe, cx).await
    }

    async fn delete(self, _probe: &Probe, _cx: &Cx) -> Result<()> {
        Ok(fs::remove_file(format!("{}.task", self.name))?)
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        duration::parse(self.timeout.as_deref().filter(|_| operation == Operation::Create)?).ok()
    }
}

#[derive(Model)]
pub(crate) struct Identity {
    #[tf(check = not_blank)]
    name: String,
    #[tf(default = "task")]
    suffix: String,
}

impl Identified for Task {
    type Identity = Identity;
    const IDENTITY_VERSION: u32 = 1;

    fn identity(&self) -> Option<Identity> {
        Some(Identity { name: self.name.clone(), suffix: "task".into() })
    }

    async fn locate(Identity { name, suffix }: Identity, _: &Probe, _: &Cx) -> Result<Self> {
        if !fs::exists(format!("{name}.{suffix}"))? {
            bail!("There is no {name}.{suffix}");
        }
        let id = Computed::Known(format!("id-{name}"));
        Ok(Self { name, id, ending: "succeed".into(), ..Self::default() })
    }
}
