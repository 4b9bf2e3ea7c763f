//! A resource with every kind of field, whose service lower-cases names and numbers things.

use std::collections::BTreeMap;

use interlock::check::between;
use interlock::text::random_hex;
use interlock::{Computed, Cx, Model, Number, Resource, Result, Set};

use crate::Probe;

#[derive(Model)]
pub(crate) struct Shape {
    #[tf(canonical = str::to_lowercase)]
    title: Option<String>,
    numbers: Option<Vec<Number>>,
    labels: Option<BTreeMap<String, String>>,
    #[tf(block)]
    pool: Vec<Pool>,
    #[tf(block)]
    rule: Set<Rule>,
    #[tf(block)]
    proxy: Option<Proxy>,
    #[tf(block(single))]
    limits: Option<Rule>,
    mirrors: Option<BTreeMap<String, Rule>>,
    #[tf(plain)]
    proxies: Computed<Vec<Proxy>>,
    #[tf(deprecated = "Use `title`.")]
    caption: Option<String>,
    #[tf(stable)]
    id: Computed<String>,
}

#[derive(Model)]
struct Pool {
    #[tf(key)]
    name: String,
    #[tf(canonical = str::to_lowercase)]
    zone: Option<String>,
    #[tf(optional, stable)]
    image: Computed<String>,
}

#[derive(Model)]
struct Rule {
    #[tf(check = between(1, 65535))]
    port: i64,
    #[tf(default = "tcp")]
    protocol: String,
    #[tf(stable)]
    serial: Computed<String>,
}

#[derive(Clone, Model)]
struct Proxy {
    #[tf(replace)]
    url: String,
}

impl Shape {
    fn served(mut self) -> Result<Self> {
        self.id.fill(random_hex(8)?);
        self.title = self.title.map(|title| title.to_lowercase());
        self.proxies.fill(Vec::from_iter(self.proxy.clone()));
        for pool in &mut self.pool {
            pool.zone = pool.zone.as_deref().map(str::to_lowercase);
            pool.image.fill(format!("{}-{}", pool.name, random_hex(4)?));
        }
        let mirrors = self.mirrors.iter_mut().flat_map(BTreeMap::values_mut);
        for rule in self.rule.iter_mut().chain(&mut self.limits).chain(mirrors) {
            rule.serial.fill(random_hex(8)?);
        }
        Ok(self)
    }
}

impl Resource for Shape {
    type Provider = Probe;
    const TYPE_NAME: &str = "probe_shape";

    async fn create(self, _probe: &Probe, _cx: &Cx) -> Result<Self> {
        self.served()
    }

    async fn read(self, _probe: &Probe, _cx: &Cx) -> Result<Option<Self>> {
        self.served().map(Some)
    }

    async fn update(self, _prior: Self, _probe: &Probe, _cx: &Cx) -> Result<Self> {
        self.served()
    }

    async fn delete(self, _probe: &Probe, _cx: &Cx) -> Result<()> {
        Ok(())
    }
}
