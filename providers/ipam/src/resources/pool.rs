//! `ipam_pool`.

use interlock::{
    Computed, Config, Cx, Identified, Model, Name, Plan, Resource, Result, Warning, bail,
};

use super::lifecycle::{self, Holder, Identity, meta, refresh_claim, refresh_text};
use crate::Ipam;
use crate::cidr::{self, Cidr};
use crate::ledger::{Block, Ledger, Meta, Wanted};

/// A range of addresses to allocate from. Pools in one store cannot overlap, and a pool cannot
/// be destroyed while it holds allocations. A pool with the `cidr` of an allocation is nested: it
/// is another name for that allocation, and stores nothing.
#[derive(Default, Model)]
pub struct Pool {
    /// The range, IPv4 or IPv6. Host bits are ignored. A change to a supernet widens the pool in
    /// place, and fails if that is not free. Any other change, and any change to a nested pool,
    /// replaces it.
    #[tf(check = cidr::check, canonical = cidr::canonical)]
    pub cidr: String,
    /// A note, kept in the store unless the pool is nested.
    description: Option<String>,
    /// The CIDR as written. Give it to allocations as their `pool_id`.
    #[tf(stable)]
    id: Computed<String>,
    /// A random mark, kept in both state and store, that shows whose the pool is.
    #[tf(stable)]
    claim: Computed<String>,
    /// True if the pool is another name for an allocation.
    #[tf(stable)]
    nested: Computed<bool>,
}

impl Pool {
    fn is_nested(&self) -> bool {
        self.nested == Computed::Known(true)
    }
}

/// The pool as the state has it and the supernet that it is to become, if the change is one.
fn widening(plan: &Plan<Pool>) -> Result<Option<(Block, Cidr)>> {
    let pool = plan.prior()?.and_then(|pool| pool.block());
    let planned = plan.get(Pool::ATTR.cidr).known().and_then(|text| text.parse::<Cidr>().ok());
    Ok(pool.zip(planned).filter(|(pool, planned)| planned.encloses(pool.cidr)))
}

impl Holder for Pool {
    fn block(&self) -> Option<Block> {
        if self.is_nested() {
            return None;
        }
        let meta = meta(&self.claim, &None, &self.description);
        let cidr = self.cidr.parse().ok()?;
        Some(Block { cidr, parent: None, meta })
    }

    fn hold(&mut self, _cidr: Cidr, claim: String) {
        self.id.fill(&self.cidr);
        self.claim.fill(claim);
    }

    fn claim(&mut self) -> &mut Computed<String> {
        &mut self.claim
    }

    fn set_from_store(&mut self, stored: Meta) {
        refresh_claim(&mut self.claim, stored.claim);
        refresh_text(&mut self.description, stored.description);
    }
}

impl Resource for Pool {
    type Provider = Ipam;
    const TYPE_NAME: &str = "ipam_pool";

    fn name(values: &Config<Self>) -> Option<Name> {
        let cidr: Cidr = values.get(Self::ATTR.cidr).known()?.parse().ok()?;
        let is_nested = values.get(Self::ATTR.nested).known() == Some(true);
        if is_nested { None } else { Some(Name::new("Pool", cidr.to_string())) }
    }

    async fn plan(plan: &mut Plan<Self>, ipam: &Ipam, cx: &Cx) -> Result<()> {
        if plan.is_create()
            && let Some(name) = Self::name(&plan.values())
        {
            lifecycle::check_name(&name, Wanted::Pool(name.id().parse()?), String::new(), ipam, cx)
                .await?;
        }
        let Some((pool, wider)) = widening(plan)? else {
            plan.replace(Self::ATTR.cidr);
            return lifecycle::plan(plan, ipam, cx).await;
        };
        // Were it unknown, every allocation that refers to it would be replaced.
        if let Some(written) = plan.get(Self::ATTR.cidr).known() {
            plan.set(Self::ATTR.id, written);
        }
        let Some(store) = &ipam.store else { return Ok(()) };
        let from = pool.cidr;
        let to = Block { cidr: wider, ..pool };
        if store.read(cx, move |ledger| ledger.is_widened(&to)).await? {
            return Ok(());
        }
        lifecycle::plan(plan, ipam, cx).await?;
        Ok(store.read(cx, move |ledger| ledger.expect_room(from, wider)).await??)
    }

    async fn create(mut self, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let meta = meta(&self.claim, &None, &self.description);
        let wanted = Wanted::Pool(self.cidr.parse()?);
        let done = lifecycle::create(&mut self, wanted, meta, ipam, cx).await?;
        self.nested.fill(done.nested);
        if done.nested {
            self.claim = Computed::Null;
        }
        Ok(self)
    }

    async fn read(self, ipam: &Ipam, cx: &Cx) -> Result<Option<Self>> {
        if let Some(store) = &ipam.store
            && self.is_nested()
        {
            let cidr: Cidr = self.cidr.parse()?;
            if store.read(cx, move |ledger: &Ledger| ledger.block(cidr).is_none()).await? {
                let summary = format!(
                    "The allocation behind the nested pool {cidr} is not in the store {}",
                    store.name()
                );
                cx.warn(
                    Warning::new(summary).hint("Bring the allocation back, or remove the pool."),
                );
            }
        }
        lifecycle::read(self, ipam, cx).await
    }

    async fn update(self, prior: Self, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        if self.is_nested() {
            return Ok(self);
        }
        lifecycle::update(self, prior, ipam, cx).await
    }

    async fn delete(self, ipam: &Ipam, cx: &Cx) -> Result<()> {
        lifecycle::delete(self, ipam, cx).await
    }
}

impl Identified for Pool {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{cidr}"];

    fn identity(&self) -> Option<Identity> {
        Identity::of(self)
    }

    async fn locate(Identity { cidr: id }: Identity, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let Block { cidr, parent, meta } = lifecycle::find(&id, ipam, cx).await?;
        if let Some(parent) = parent {
            bail!(
                "{cidr} is an allocation in {parent}; import it as an ipam_allocation. A pool \
                 nested in it needs no import"
            );
        }
        let mut pool = Self { cidr: cidr.to_string(), ..Self::default() };
        pool.id.set(cidr.to_string());
        pool.nested.set(false);
        pool.set_from_store(meta);
        Ok(pool)
    }
}
