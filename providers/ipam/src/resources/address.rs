//! `ipam_address`.

use std::collections::BTreeSet;

use interlock::{
    Computed, Config, Cx, Identified, Maybe, Model, Name, Plan, Resource, Result, bail,
};

use super::lifecycle::{self, Holder, Identity, meta, refresh_claim, refresh_text};
use crate::Ipam;
use crate::cidr::{self, Cidr};
use crate::ledger::{Block, Meta, Wanted};

/// One host's address: the lowest that is free in a pool or allocation. The first address, and in
/// IPv4 the last, are passed over, except in a /31 or /127.
#[derive(Default, Model)]
pub struct Address {
    /// The `id` of the pool or allocation to take the address from. A change replaces the
    /// resource, unless it follows a pool that is widened.
    #[tf(check = cidr::check, canonical = cidr::canonical)]
    pub pool_id: String,
    /// The address, such as `10.0.1.5`. Set it to pin any free one, the first and last included.
    #[tf(optional, replace, check = cidr::check_address, canonical = cidr::canonical_address)]
    pub address: Computed<String>,
    /// Ranges to pass over when the address is chosen. A pin ignores them, and a later change
    /// moves nothing.
    #[tf(check = cidr::check_each)]
    disallowed_cidrs: Option<BTreeSet<String>>,
    /// A name, kept in the store. A second address of the same name in one pool is refused, and a
    /// rerun after a killed job resumes the first.
    name: Option<String>,
    /// A note, kept in the store.
    description: Option<String>,
    /// The address with the prefix length of `pool_id`, such as `10.0.1.5/24`.
    #[tf(stable)]
    address_cidr: Computed<String>,
    /// The address as a /32 or /128, which is how it is stored.
    #[tf(stable)]
    id: Computed<String>,
    /// A random mark, kept in both state and store, that shows whose the address is.
    #[tf(stable)]
    claim: Computed<String>,
}

fn wanted(pool: Cidr, pin: Option<&String>, disallowed: Vec<Cidr>) -> Result<Wanted> {
    Ok(match pin {
        Some(pin) => Wanted::PinnedAddress { pool, cidr: Cidr::parse_address(pin)? },
        None => Wanted::LowestAddress { pool, disallowed },
    })
}

fn on_network(host: Cidr, pool: Cidr) -> String {
    format!("{}/{}", host.first(), pool.size())
}

impl Holder for Address {
    fn block(&self) -> Option<Block> {
        Some(Block {
            cidr: self.id.known()?.parse().ok()?,
            parent: Some(self.pool_id.parse().ok()?),
            meta: meta(&self.claim, &self.name, &self.description),
        })
    }

    fn hold(&mut self, cidr: Cidr, claim: String) {
        self.id.fill(cidr.to_string());
        self.address.fill(cidr.first().to_string());
        self.address_cidr = self.pool_id.parse().ok().map(|pool| on_network(cidr, pool)).into();
        self.claim.fill(claim);
    }

    fn claim(&mut self) -> &mut Computed<String> {
        &mut self.claim
    }

    fn set_from_store(&mut self, stored: Meta) {
        refresh_claim(&mut self.claim, stored.claim);
        refresh_text(&mut self.name, stored.name);
        refresh_text(&mut self.description, stored.description);
    }
}

impl Resource for Address {
    type Provider = Ipam;
    const TYPE_NAME: &str = "ipam_address";

    fn name(values: &Config<Self>) -> Option<Name> {
        let attr = Self::ATTR;
        lifecycle::block_name(
            &values.get(attr.pool_id).known()?,
            &values.get(attr.name).known()?,
            None,
        )
    }

    fn validate(config: &Config<Self>, _cx: &Cx) -> Result<()> {
        let Maybe::Known(pool_id) = config.get(Self::ATTR.pool_id) else { return Ok(()) };
        let pin = config.get(Self::ATTR.address).known();
        Ok(wanted(pool_id.parse()?, pin.as_ref(), Vec::new())?.check()?)
    }

    async fn plan(plan: &mut Plan<Self>, ipam: &Ipam, cx: &Cx) -> Result<()> {
        let pin = plan.config().get(Self::ATTR.address);
        if plan.is_create()
            && !pin.is_unknown()
            && let Some(name) = Self::name(&plan.values())
            && let Some(label) = plan.get(Self::ATTR.name).known()
            && let Some(pool_id) = plan.get(Self::ATTR.pool_id).known()
        {
            let wanted = wanted(pool_id.parse()?, pin.known().as_ref(), Vec::new())?;
            lifecycle::check_name(&name, wanted, label, ipam, cx).await?;
        }
        if let Some((host, pool)) =
            lifecycle::plan_pool_id(plan, Self::ATTR.pool_id, ipam, cx).await?
        {
            plan.set(Self::ATTR.address_cidr, on_network(host, pool));
        }
        lifecycle::plan(plan, ipam, cx).await
    }

    async fn create(mut self, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let disallowed = cidr::parse_each(self.disallowed_cidrs.iter().flatten())?;
        let wanted = wanted(self.pool_id.parse()?, self.address.known(), disallowed)?;
        let meta = meta(&self.claim, &self.name, &self.description);
        lifecycle::create(&mut self, wanted, meta, ipam, cx).await?;
        Ok(self)
    }

    async fn read(self, ipam: &Ipam, cx: &Cx) -> Result<Option<Self>> {
        lifecycle::read(self, ipam, cx).await
    }

    async fn update(self, prior: Self, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        lifecycle::update(self, prior, ipam, cx).await
    }

    async fn delete(self, ipam: &Ipam, cx: &Cx) -> Result<()> {
        lifecycle::delete(self, ipam, cx).await
    }
}

impl Identified for Address {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{cidr}"];

    fn identity(&self) -> Option<Identity> {
        Identity::of(self)
    }

    async fn locate(Identity { cidr: id }: Identity, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let id = Cidr::parse_address(id.trim()).map_or(id, |host| host.to_string());
        let Block { cidr, parent, meta } = lifecycle::find(&id, ipam, cx).await?;
        let Some(pool) = parent else { bail!("{cidr} is a pool; import it as an ipam_pool") };
        if !cidr.is_host() {
            bail!("{cidr} is more than one address; import it as an ipam_allocation");
        }
        let mut address = Self { pool_id: pool.to_string(), ..Self::default() };
        address.id.set(cidr.to_string());
        address.address.set(cidr.first().to_string());
        address.address_cidr.set(on_network(cidr, pool));
        address.set_from_store(meta);
        Ok(address)
    }
}
