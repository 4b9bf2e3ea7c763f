//! The store's blocks, for `terraform query`.

use interlock::{Cx, Listed, Model, NoFilter, Result, Results};

use super::lifecycle::Identity;
use super::{Address, Allocation, Pool};
use crate::Ipam;
use crate::cidr::{self, Cidr};
use crate::ledger::{Block, Ledger};

/// Lists the blocks of the store. A block of one address counts as an `ipam_address`.
#[derive(Model)]
pub struct Filter {
    /// Only those taken directly from this pool or allocation.
    #[tf(check = cidr::check)]
    pool_id: Option<String>,
}

impl Filter {
    /// The blocks that have a parent and that `is_wanted` picks.
    async fn blocks(
        self,
        ipam: &Ipam,
        cx: &Cx,
        is_wanted: fn(Cidr) -> bool,
    ) -> Result<Vec<Identity>> {
        let pool: Option<Cidr> = self.pool_id.map(|id| id.parse()).transpose()?;
        let is_in_pool =
            move |block: &Block| block.parent.is_some() && (pool.is_none() || block.parent == pool);
        identities(ipam, cx, move |block| is_in_pool(block) && is_wanted(block.cidr)).await
    }
}

async fn identities(
    ipam: &Ipam,
    cx: &Cx,
    is_wanted: impl Fn(&Block) -> bool + Send + 'static,
) -> Result<Vec<Identity>> {
    let look = move |ledger: &Ledger| {
        let blocks = ledger.entries().map(|(_, entry)| &entry.record.block);
        blocks.filter(|block| is_wanted(block)).map(|block| block.cidr).collect::<Vec<_>>()
    };
    let mut cidrs = ipam.store()?.read(cx, look).await?;
    cidrs.sort();
    Ok(cidrs.iter().map(|cidr| Identity { cidr: cidr.to_string() }).collect())
}

impl Listed for Pool {
    type Filter = NoFilter;

    async fn list(_: NoFilter, ipam: &Ipam, results: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        results.extend(identities(ipam, cx, |block| block.parent.is_none()).await?).await
    }
}

impl Listed for Allocation {
    type Filter = Filter;

    async fn list(filter: Filter, ipam: &Ipam, results: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        results.extend(filter.blocks(ipam, cx, |cidr| !cidr.is_host()).await?).await
    }
}

impl Listed for Address {
    type Filter = Filter;

    async fn list(filter: Filter, ipam: &Ipam, results: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        results.extend(filter.blocks(ipam, cx, Cidr::is_host).await?).await
    }
}
