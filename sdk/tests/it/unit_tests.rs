//! `interlock::testing`, on a resource that has an owner.

use std::sync::Arc;

use interlock::testing::{Change, Fault, ResourceTest, UNKNOWN};
use interlock::{
    Catalog, Computed, Config, Cx, Facts, Guarded, Model, Name, NoFilter, Provider, Purpose,
    Remote, Removal, Resource, Result, Stamp, Warning,
};
use serde_json::json;
use tokio::task::yield_now;

/// The stamp of each disk that was ever made, and whether it is still there.
#[derive(Clone, Default)]
struct Cloud(Arc<Guarded<Vec<(String, bool)>>>);

impl Provider for Cloud {
    type Config = NoFilter;
    const TYPE_NAME: &str = "cloud";

    fn register(catalog: &mut Catalog<Self>) {
        catalog.resource::<Disk>();
    }

    async fn configure(_: NoFilter, _: &Cx) -> Result<Self> {
        Ok(Self::default())
    }
}

impl Cloud {
    fn made_and_live(&self) -> (usize, usize) {
        self.0.with(|disks| (disks.len(), disks.iter().filter(|(_, is_live)| *is_live).count()))
    }

    async fn call<T>(&self, work: impl FnOnce(&mut Vec<(String, bool)>) -> T) -> Result<T> {
        yield_now().await;
        let output = self.0.with(work);
        yield_now().await;
        Ok(output)
    }
}

#[derive(Model)]
struct Disk {
    #[tf(replace)]
    zone: String,
    #[tf(default = 10)]
    size: u32,
    #[tf(stable)]
    id: Computed<String>,
}

struct At<'a>(&'a Disk, &'a Cloud);

impl Remote for At<'_> {
    type Live = String;

    fn name(&self) -> Name {
        Name::new("Disk", "data")
    }

    fn stored_id(&self) -> Option<&str> {
        None
    }

    fn facts(stamp: &String) -> Facts<'_> {
        Facts { id: "disk", stamp: Some(stamp), deletion: None }
    }

    fn checkpoint(&self, cx: &Cx) {
        cx.checkpoint(self.0);
    }

    async fn find(&self, _: &Cx) -> Result<Option<String>> {
        self.1.call(|disks| disks.iter().find(|(_, is_live)| *is_live).map(|it| it.0.clone())).await
    }

    async fn create(&self, stamp: &Stamp, _: &Cx) -> Result<String> {
        self.1.call(|disks| disks.push((stamp.to_string(), true))).await?;
        Ok(stamp.to_string())
    }

    async fn update(&self, _: String, stamp: &Stamp, _: Purpose, _: &Cx) -> Result<String> {
        self.1.call(|disks| disks.last_mut().unwrap().0 = stamp.to_string()).await?;
        Ok(stamp.to_string())
    }

    async fn delete(&self, _: &String, _: &Cx) -> Result<Removal> {
        self.1.call(|disks| disks.last_mut().unwrap().1 = false).await?;
        Ok(Removal::Done)
    }
}

impl Resource for Disk {
    type Provider = Cloud;
    const TYPE_NAME: &str = "cloud_disk";

    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        if config.get(Self::ATTR.size).known() == Some(0) {
            cx.warn(Warning::new("The disk is empty"));
        }
        Ok(())
    }

    async fn create(mut self, cloud: &Cloud, cx: &Cx) -> Result<Self> {
        cx.create_once(&At(&self, cloud)).await?;
        yield_now().await;
        cx.check()?;
        self.id.fill("disk");
        Ok(self)
    }

    async fn read(self, cloud: &Cloud, cx: &Cx) -> Result<Option<Self>> {
        Ok(cx.read_held(&At(&self, cloud)).await?.map(|_| self))
    }

    async fn update(self, _: Self, _: &Cloud, _: &Cx) -> Result<Self> {
        Ok(self)
    }

    async fn delete(self, cloud: &Cloud, cx: &Cx) -> Result<()> {
        cx.delete_held(&At(&self, cloud)).await
    }
}

fn disk_in(cloud: &Cloud) -> ResourceTest<Disk> {
    let cloud = cloud.clone();
    ResourceTest::new(move || cloud.clone())
}

#[tokio::test]
async fn validation_and_plans_are_those_of_a_real_run() -> anyhow::Result<()> {
    let cloud = Cloud::default();
    let mut disk = disk_in(&cloud);
    for (config, error) in [
        (json!({}), "The argument `zone` is required"),
        (json!({"zone": "a", "sise": 1}), "There is no argument `sise`"),
        (json!({"zone": "a", "size": 1.5}), "Invalid value for `size`"),
    ] {
        assert_eq!(disk.validate(config).into_result().unwrap_err().summary(), error);
    }
    let plan = disk.plan(json!({"zone": UNKNOWN, "size": 0})).await?;
    assert_eq!((plan.change, plan.warnings[0].summary()), (Change::Create, "The disk is empty"));
    assert!(plan.values.get(Disk::ATTR.zone).is_unknown());

    disk.apply(json!({"zone": "a"})).await.into_result()?;
    assert_eq!(disk.state().unwrap().size, 10);
    assert_eq!(disk.plan(json!({"zone": "a"})).await?.change, Change::None);
    assert_eq!(disk.plan(json!({"zone": "a", "size": 20})).await?.change, Change::Update);
    disk.apply(json!({"zone": "b"})).await.into_result()?;
    assert_eq!(cloud.made_and_live(), (2, 1));
    disk.destroy().await.into_result()?;
    assert!(disk.state().is_none() && cloud.made_and_live() == (2, 0));
    Ok(())
}

#[tokio::test]
async fn a_fault_strikes_at_every_step_and_the_next_apply_leaves_one_disk() -> anyhow::Result<()> {
    let config = json!({"zone": "a"});
    for fault in [Fault::Kill, Fault::Panic, Fault::Interrupt] {
        let mut outcomes = Vec::new();
        for step in 0.. {
            let cloud = Cloud::default();
            let mut disk = disk_in(&cloud);
            if !disk.apply_with_fault(config.clone(), fault, step).await.met_fault {
                break;
            }
            outcomes.push((cloud.made_and_live().1, disk.state().is_some(), disk.is_tainted()));
            let made = if disk.is_tainted() { 2 } else { 1 };
            disk.apply(config.clone()).await.into_result()?;
            assert_eq!(cloud.made_and_live(), (made, 1), "{fault:?} at {step}");
        }
        assert_eq!(outcomes.len(), 5);
        let last = (1, fault != Fault::Kill, fault == Fault::Panic);
        assert_eq!(outcomes[4], last, "{fault:?}");
    }
    Ok(())
}
