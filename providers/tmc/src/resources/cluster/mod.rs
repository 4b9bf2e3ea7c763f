//! `tanzu-mission-control_tanzu_kubernetes_cluster`.

mod change;
mod checks;
mod import;
mod spec;
mod variables;
mod wait;
mod write;

use std::time::Duration;

use interlock::check::{between, not_blank};
use interlock::mapping::from_json_with_zeros;
use interlock::ownership::Origin;
use interlock::wait::Interruption;
use interlock::{
    Computed, Config, Cx, Error, Model, Name, Operation, Plan, Resource, Result, ResultExt,
};
use serde_json::Value;

use crate::Tmc;
use crate::api::{Api, ClusterName, Object, Role, incomplete_reply};
use crate::meta::Meta;
use spec::Selection;
pub use spec::Spec;
use wait::{Goal, Watch};
use write::Writer;

const TYPE_NAME: &str = "tanzu-mission-control_tanzu_kubernetes_cluster";
/// How long the last read of a failed or timed-out apply may selection.
const FINAL_READ_LIMIT: Duration = Duration::from_secs(30);
const HOW_TO_KEEP: &str = "The cluster is in state as tainted, so the next apply would replace it. \
    To keep it, run `terraform untaint` with this resource's address; the next apply then adds \
    any missing pools.";

/// A cluster made from a cluster class, with its node pools. It is in state from the moment that
/// TMC accepts it.
#[derive(Clone, Default, Model)]
pub struct Cluster {
    #[tf(flatten)]
    pub names: Names,
    /// Its labels, annotations and description.
    #[tf(block)]
    pub meta: Computed<Meta>,
    /// What it consists of.
    #[tf(block)]
    pub spec: Spec,
    /// How an apply waits. The defaults hold without the block too.
    #[tf(block, local)]
    timeout_policy: Option<TimeoutPolicy>,
}

#[derive(Clone, Default, Model)]
pub struct Names {
    /// The three names, joined by `/`.
    #[tf(stable, local)]
    pub id: Computed<String>,
    /// The management cluster.
    #[tf(replace, check = not_blank, local)]
    management_cluster_name: String,
    /// The provisioner within it.
    #[tf(replace, check = not_blank, local)]
    provisioner_name: String,
    /// The name.
    #[tf(replace, check = not_blank, local)]
    pub name: String,
}

#[derive(Clone, Model)]
pub struct TimeoutPolicy {
    /// How many minutes to wait once everything is written; 0 for no limit.
    #[tf(default = Self::DEFAULT.timeout, check = between(0.0, 1e6))]
    timeout: f64,
    /// Also wait until `kubeconfig` is there.
    #[tf(default = Self::DEFAULT.wait_for_kubeconfig)]
    wait_for_kubeconfig: bool,
    /// Whether running out of time is an error rather than a warning.
    #[tf(default = Self::DEFAULT.fail_on_timeout)]
    fail_on_timeout: bool,
}

impl Names {
    fn of(values: &Config<Cluster>) -> Option<Self> {
        let values = values.part::<Self>();
        let attr = Self::ATTR;
        Some(Self {
            id: Computed::Null,
            management_cluster_name: values.get(attr.management_cluster_name).known()?,
            provisioner_name: values.get(attr.provisioner_name).known()?,
            name: values.get(attr.name).known()?,
        })
    }

    fn full_name(&self) -> Name {
        Name::new("Cluster", self.borrow().id())
    }

    fn at<'a>(&self, api: &'a Api) -> Object<'a> {
        Object::new(api, self.borrow().cluster(), self.full_name(), Role::Whole)
    }

    pub fn borrow(&self) -> ClusterName<'_> {
        ClusterName {
            management_cluster: &self.management_cluster_name,
            provisioner: &self.provisioner_name,
            name: &self.name,
        }
    }
}

impl TimeoutPolicy {
    const DEFAULT: Self = Self { timeout: 60.0, wait_for_kubeconfig: true, fail_on_timeout: true };

    fn limit(&self, cx: &Cx) -> Cx {
        match Duration::try_from_secs_f64(self.timeout * 60.0) {
            Ok(limit) if !limit.is_zero() => cx.with_timeout(limit),
            _ => cx.clone(),
        }
    }

    /// Turns a timeout into a warning if the policy says so.
    fn handle_timeout(&self, waited: Result<()>, summary: &str, cx: &Cx) -> Result<()> {
        let Err(error) = waited else { return Ok(()) };
        if !matches!(error.find(), Some(Interruption::TimedOut(_))) {
            return Err(error);
        }
        if self.fail_on_timeout {
            return Err(error
                .context(summary)
                .hint("If it needs longer, raise `timeout` in `timeout_policy`."));
        }
        cx.warn(error.context(summary));
        Ok(())
    }
}

/// Returns one of `failures` and reports the rest. An interruption is the one to return, since the
/// SDK then keeps the cluster untainted, and it is reported only once.
fn report(failures: Vec<Error>, cx: &Cx) -> Result<()> {
    let (mut interruptions, mut errors): (Vec<_>, Vec<_>) =
        failures.into_iter().partition(|failure| failure.find::<Interruption>().is_some());
    let Some(returned) = interruptions.pop().or_else(|| errors.pop()) else { return Ok(()) };
    for error in errors {
        cx.error(error);
    }
    Err(returned)
}

impl Cluster {
    fn policy(&self) -> &TimeoutPolicy {
        self.timeout_policy.as_ref().unwrap_or(&TimeoutPolicy::DEFAULT)
    }

    fn pool_names(&self) -> impl Iterator<Item = &str> {
        self.spec.topology.nodepool.iter().map(|pool| pool.name.as_str())
    }

    fn pools_not_in(&self, other: &Self) -> Vec<&str> {
        self.pool_names().filter(|name| other.pool_names().all(|kept| kept != *name)).collect()
    }

    fn at<'a>(&'a self, api: &'a Api) -> Object<'a> {
        self.names.at(api).known_as(Meta::uid(&self.meta))
    }

    /// Only a 404 for the cluster's own object means that it is gone.
    async fn refreshed(self, selection: Selection, api: &Api, cx: &Cx) -> Result<Option<Self>> {
        match api.get(cx, &self.names.borrow().cluster()).await? {
            Some(live) => self.with_live(&live, selection, api, cx).await,
            None => Ok(None),
        }
    }

    async fn with_live(
        self,
        live: &Value,
        selection: Selection,
        api: &Api,
        cx: &Cx,
    ) -> Result<Option<Self>> {
        let name = self.names.borrow();
        if !live["spec"]["topology"].is_object() {
            return Err(incomplete_reply(format!("the topology of cluster {:?}", name.name)));
        }
        let Some(pools) = api.pools(cx, name).await? else {
            return match api.get(cx, &name.cluster()).await? {
                Some(_) => {
                    Err(incomplete_reply(format!("the node pools of cluster {:?}", name.name)))
                }
                None => Ok(None),
            };
        };
        let kubeconfig = api.kubeconfig(cx, name).await?;
        let mut seen = from_json_with_zeros(live, Some(&self))?;
        seen.names.id.set(name.id());
        let topology = &mut seen.spec.topology;
        topology.hide_other_addons(&self.spec.topology);
        topology.read_variables(&live["spec"]["topology"], selection);
        topology.recover_pools(&pools, cx);
        topology.read_pools(&pools, selection)?;
        // The state keeps its kubeconfig while TMC has none to give.
        let encoded = match kubeconfig {
            Some(found) if !found.encoded.expose().is_empty() => found.encoded.expose().to_owned(),
            _ => self.spec.kubeconfig.known().cloned().unwrap_or_default(),
        };
        seen.spec.kubeconfig.set(encoded);
        Ok(Some(seen))
    }

    pub async fn find(names: Names, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let missing = Error::new(format!("There is no cluster {}", names.borrow().id()));
        Self { names, ..Self::default() }
            .refreshed(Selection::All, &tmc.api, cx)
            .await?
            .ok_or(missing)
    }

    /// Writes the pools, waits, and returns what the service then has. After a failure, the
    /// checkpoint has that instead.
    async fn finish(mut writer: Writer<'_>) -> Result<Self> {
        let cx = writer.cx;
        let before = writer.actual.clone();
        let mut outcome = report(writer.pools().await, cx);
        if outcome.is_ok() {
            outcome = Self::wait(&writer, &before).await;
        }
        let read_cx = if outcome.is_ok() { cx.clone() } else { cx.with_timeout(FINAL_READ_LIMIT) };
        let seen = writer.actual.refreshed(Selection::InState, writer.api, &read_cx).await;
        if let Ok(Some(seen)) = &seen {
            cx.checkpoint(seen);
        }
        outcome?;
        seen?.ok_or_else(|| Error::new("The cluster has been deleted"))
    }

    /// `before` is what existed before the pools were written.
    async fn wait(writer: &Writer<'_>, before: &Self) -> Result<()> {
        let wanted = writer.wanted;
        let policy = wanted.policy();
        let lacks_kubeconfig = wanted.spec.kubeconfig.known().is_none_or(String::is_empty);
        let goal = Goal {
            pools: wanted.pool_names().collect(),
            removed_pools: before.pools_not_in(wanted),
            kubeconfig: policy.wait_for_kubeconfig && lacks_kubeconfig,
            rollout_delay: writer.rollout_delay,
        };
        let limited = policy.limit(writer.cx);
        let waited =
            Watch::new(writer.api, wanted.names.borrow(), &limited).until_ready(&goal).await;
        policy.handle_timeout(waited, "The cluster is not ready yet", writer.cx)
    }

    async fn make(&self, api: &Api, cx: &Cx) -> Result<Self> {
        let name = self.names.borrow();
        let mut writer = Writer {
            api,
            wanted: self,
            actual: Self::default(),
            rollout_delay: Duration::ZERO,
            cx,
        };
        let mut has_pools = false;
        if writer.create_cluster().await? != Origin::Made {
            let pools = api.pools(cx, name).await?.unwrap_or_default();
            has_pools = !pools.is_empty();
            // The writer resumes the pools that are still wanted, and deletes those that only
            // `actual` has.
            let topology = &mut writer.actual.spec.topology;
            topology.recover_pools(&pools, cx);
            topology.nodepool.retain(|pool| self.pool_names().all(|name| name != pool.name));
        }
        if !has_pools {
            Watch::new(api, name, cx).until_set_up().await?;
        }
        Self::finish(writer).await
    }
}

impl Resource for Cluster {
    type Provider = Tmc;
    const TYPE_NAME: &str = TYPE_NAME;
    const LEGACY: bool = true;

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(Names::of(values)?.full_name())
    }

    async fn plan(plan: &mut Plan<Self>, tmc: &Tmc, cx: &Cx) -> Result<()> {
        if plan.is_create()
            && let Some(names) = Names::of(&plan.values())
        {
            cx.check_name(&names.at(&tmc.api)).await.at(Names::ATTR.name)?;
        }
        checks::against_class(plan, tmc, cx).await
    }

    async fn create(self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        match self.make(&tmc.api, cx).await {
            Err(error) if cx.has_checkpoint() => Err(error.hint(HOW_TO_KEEP)),
            made => made,
        }
    }

    async fn read(self, tmc: &Tmc, cx: &Cx) -> Result<Option<Self>> {
        let Some(live) = cx.read_held(&self.at(&tmc.api)).await? else { return Ok(None) };
        self.with_live(&live, Selection::InState, &tmc.api, cx).await
    }

    async fn update(self, prior: Self, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let same_but_for_policy =
            Self { timeout_policy: self.timeout_policy.clone(), ..prior.clone() };
        if interlock::schema::fulfils(&same_but_for_policy, &self) {
            return Ok(same_but_for_policy);
        }
        let mut writer = Writer {
            api: &tmc.api,
            wanted: &self,
            actual: same_but_for_policy,
            rollout_delay: Duration::ZERO,
            cx,
        };
        writer.update_cluster().await?;
        Self::finish(writer).await
    }

    async fn delete(self, tmc: &Tmc, cx: &Cx) -> Result<()> {
        let name = self.names.borrow();
        let policy = self.policy();
        let cluster = self.at(&tmc.api);
        let Some(deleted) = cx.begin_delete(&cluster).await? else { return Ok(()) };
        let waited = policy.limit(cx).await_gone(&cluster, &deleted).await;
        // The CLIs do not say which resource a failed destroy is about.
        policy.handle_timeout(waited, &format!("Cluster {} is still being deleted", name.id()), cx)
    }

    /// `timeout_policy` limits the waits, and every write has a limit of its own.
    fn timeout(&self, operation: Operation) -> Option<Duration> {
        (operation == Operation::Read).then_some(Duration::from_secs(20 * 60))
    }
}
