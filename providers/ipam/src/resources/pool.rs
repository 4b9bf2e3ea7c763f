//! `ipam_pool`.

use interlock::{Computed, Cx, Model, Plan, Resource, Result, bail};

use super::lifecycle::{self, Holder, absorb_claim, absorb_text, meta};
use crate::ledger::{Block, Meta, Wanted};
use crate::{Ipam, cidr};

/// A range of addresses to allocate from. Pools in one store cannot overlap, and a pool cannot
/// be destroyed while it holds allocations.
#[derive(Default, Model)]
pub struct Pool {
    /// The range, IPv4 or IPv6. Host bits are ignored.
    #[tf(replace, check = cidr::check, canonical = cidr::canonical)]
    pub cidr: String,
    /// A note, kept in the store.
    description: Option<String>,
    /// The CIDR as written. Give it to allocations as their `pool_id`.
    #[tf(stable)]
    id: Computed<String>,
    /// A random mark, kept in both state and store, that shows whose the pool is.
    #[tf(stable)]
    claim: Computed<String>,
}

impl Holder for Pool {
    fn block(&self) -> Option<Block> {
        let meta = meta(&self.claim, &None, &self.description);
        Some(Block { cidr: self.cidr.parse().ok()?, parent: None, meta })
    }

    fn absorb(&mut self, stored: Meta) {
        absorb_claim(&mut self.claim, stored.claim);
        absorb_text(&mut self.description, stored.description);
    }
}

impl Resource for Pool {
    type Provider = Ipam;
    const TYPE_NAME: &str = "ipam_pool";

    async fn plan(plan: &mut Plan<Self>, ipam: &Ipam, cx: &Cx) -> Result<()> {
        lifecycle::plan(plan, ipam, cx).await
    }

    async fn create(mut self, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let meta = meta(&self.claim, &None, &self.description);
        let (_, claim) =
            lifecycle::create(Wanted::Pool(self.cidr.parse()?), meta, ipam, cx).await?;
        self.id.fill(&self.cidr);
        self.claim.fill(claim);
        Ok(self)
    }

    async fn read(self, ipam: &Ipam, cx: &Cx) -> Result<Option<Self>> {
        lifecycle::read(self, ipam, cx).await
    }

    async fn update(self, _prior: Self, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        lifecycle::update(self, ipam, cx).await
    }

    async fn delete(self, ipam: &Ipam, cx: &Cx) -> Result<()> {
        lifecycle::delete(self, ipam, cx).await
    }

    async fn import(id: &str, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let Block { cidr, parent, meta } = lifecycle::find(id, ipam, cx).await?;
        if let Some(parent) = parent {
            bail!("{cidr} is an allocation in {parent}; import it as an ipam_allocation");
        }
        let mut pool = Self { cidr: cidr.to_string(), ..Self::default() };
        pool.id.set(cidr.to_string());
        pool.absorb(meta);
        Ok(pool)
    }
}
