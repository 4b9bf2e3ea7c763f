//! `ipam_allocation`.

use std::collections::BTreeSet;

use interlock::check::between;
use interlock::{
    Computed, Config, Cx, Error, Identified, Maybe, Model, Name, Plan, Resource, Result, bail,
};

use super::lifecycle::{self, Holder, Identity, meta, refresh_claim, refresh_text};
use crate::Ipam;
use crate::cidr::{self, Cidr};
use crate::ledger::{Block, Meta, Wanted};

/// A block of addresses taken from a pool or from another allocation: the start of the smallest
/// free range that is large enough. A block never moves while it is held.
#[derive(Default, Model)]
pub struct Allocation {
    /// The `id` of the pool or allocation to take the block from. A change replaces the
    /// resource, unless it follows a pool that is widened.
    #[tf(check = cidr::check, canonical = cidr::canonical)]
    pub pool_id: String,
    /// The block's prefix length, such as 24. When omitted, a new block has the length of `cidr`,
    /// or else is a single address, and an existing block stays as it is.
    #[tf(optional, replace, check = between(1, 128))]
    pub size: Computed<i64>,
    /// The block. Set it to pin one instead of taking the best fit.
    #[tf(optional, replace, check = cidr::check, canonical = cidr::canonical)]
    pub cidr: Computed<String>,
    /// Ranges to keep out of when the block is chosen. A pin ignores them, and a later change
    /// moves nothing.
    #[tf(check = cidr::check_each)]
    disallowed_cidrs: Option<BTreeSet<String>>,
    /// A name, kept in the store. A second block of the same name and size in one pool is refused,
    /// and a rerun after a killed job resumes the first.
    pub name: Option<String>,
    /// A note, kept in the store.
    description: Option<String>,
    /// The block's CIDR in canonical form.
    #[tf(stable)]
    id: Computed<String>,
    /// A random mark, kept in both state and store, that shows whose the block is.
    #[tf(stable)]
    claim: Computed<String>,
}

fn wanted(
    pool_id: &str,
    size: Option<i64>,
    pin: Option<&String>,
    disallowed: Vec<Cidr>,
) -> Result<Wanted> {
    let pool: Cidr = pool_id.parse()?;
    Ok(match pin {
        Some(pin) => Wanted::Pinned { pool, cidr: pin.parse()? },
        None => Wanted::BestFit {
            pool,
            size: size.map_or(Ok(pool.host_size()), u8::try_from)?,
            disallowed,
        },
    })
}

/// The request, once enough of the configuration is known.
fn configured(config: &Config<Allocation>) -> Result<Option<Wanted>> {
    let attr = Allocation::ATTR;
    let size = config.get(attr.size);
    let pin = config.get(attr.cidr);
    if pin.is_unknown() || (pin.is_null() && size.is_unknown()) {
        return Ok(None);
    }
    let Some(pool_id) = config.get(attr.pool_id).known() else { return Ok(None) };
    wanted(&pool_id, size.known(), pin.as_ref().known(), Vec::new()).map(Some)
}

impl Holder for Allocation {
    fn block(&self) -> Option<Block> {
        Some(Block {
            cidr: self.cidr.known().or(self.id.known())?.parse().ok()?,
            parent: Some(self.pool_id.parse().ok()?),
            meta: meta(&self.claim, &self.name, &self.description),
        })
    }

    fn hold(&mut self, cidr: Cidr, claim: String) {
        self.id.fill(cidr.to_string());
        self.cidr.fill(cidr.to_string());
        self.size.fill(cidr.size());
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

impl Resource for Allocation {
    type Provider = Ipam;
    const TYPE_NAME: &str = "ipam_allocation";

    fn name(values: &Config<Self>) -> Option<Name> {
        let attr = Self::ATTR;
        let pin = values.get(attr.cidr).known().and_then(|pin| pin.parse::<Cidr>().ok());
        let size = values.get(attr.size).known().or(pin.map(|pin| pin.size().into()));
        lifecycle::block_name(
            &values.get(attr.pool_id).known()?,
            &values.get(attr.name).known()?,
            size,
        )
    }

    fn validate(config: &Config<Self>, _cx: &Cx) -> Result<()> {
        if let (Maybe::Known(size), Maybe::Known(pin)) =
            (config.get(Self::ATTR.size), config.get(Self::ATTR.cidr))
            && i64::from(pin.parse::<Cidr>()?.size()) != size
        {
            let error = Error::new(format!("`size` is {size}, but `cidr` is {pin}"));
            return Err(error.hint("Remove `size`, or make the two agree.").at(Self::ATTR.size));
        }
        if let Some(wanted) = configured(config)? {
            wanted.check()?;
        }
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, ipam: &Ipam, cx: &Cx) -> Result<()> {
        if plan.get(Self::ATTR.size).is_unknown() && plan.config().get(Self::ATTR.size).is_null() {
            match configured(plan.config())? {
                Some(Wanted::Pinned { cidr, .. }) => plan.set(Self::ATTR.size, cidr.size().into()),
                Some(Wanted::BestFit { size, .. }) => plan.set(Self::ATTR.size, size.into()),
                _ => {}
            }
        }
        if plan.is_create()
            && let Some(name) = Self::name(&plan.values())
            && let Some(label) = plan.get(Self::ATTR.name).known()
            && let Some(wanted) = configured(plan.config())?
        {
            lifecycle::check_name(&name, wanted, label, ipam, cx).await?;
        }
        lifecycle::plan_pool_id(plan, Self::ATTR.pool_id, ipam, cx).await?;
        lifecycle::plan(plan, ipam, cx).await
    }

    async fn create(mut self, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let disallowed = cidr::parse_each(self.disallowed_cidrs.iter().flatten())?;
        let wanted =
            wanted(&self.pool_id, self.size.known().copied(), self.cidr.known(), disallowed)?;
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

impl Identified for Allocation {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{cidr}"];

    fn identity(&self) -> Option<Identity> {
        Identity::of(self)
    }

    async fn locate(Identity { cidr: id }: Identity, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let Block { cidr, parent, meta } = lifecycle::find(&id, ipam, cx).await?;
        let Some(pool) = parent else { bail!("{cidr} is a pool; import it as an ipam_pool") };
        let mut allocation = Self { pool_id: pool.to_string(), ..Self::default() };
        allocation.id.set(cidr.to_string());
        allocation.cidr.set(cidr.to_string());
        allocation.size.set(cidr.size());
        allocation.set_from_store(meta);
        Ok(allocation)
    }
}
