//! The data sources `ipam_pool` and `ipam_allocation`.

use interlock::check::not_blank;
use interlock::{Computed, Cx, DataSource, Error, Model, Result, ResultExt};

use crate::Ipam;
use crate::cidr::{self, Cidr};
use crate::ledger::{Block, Ledger, list};

/// What a pool or an allocation holds, and what is free in it. It reserves nothing. Give its
/// `cidr` as a `pool_id` to allocate from a pool that another workspace owns.
#[derive(Model)]
pub struct PoolLookup {
    /// The range of the pool or allocation.
    #[tf(check = cidr::check)]
    cidr: String,
    /// Its note, or `""`.
    description: Computed<String>,
    /// The blocks and addresses taken directly from it, lowest first.
    allocations: Computed<Vec<Held>>,
    /// What is free in it, as the fewest CIDRs, lowest first.
    free_cidrs: Computed<Vec<String>>,
}

#[derive(Model)]
struct Held {
    /// The block. An address is a /32 or /128.
    cidr: Computed<String>,
    /// Its name, or `""`.
    name: Computed<String>,
    /// Its note, or `""`.
    description: Computed<String>,
}

/// Finds an allocation or address by its name. None, or more than one, is an error.
#[derive(Model)]
pub struct AllocationLookup {
    /// The CIDR of the pool or allocation that it was taken from.
    #[tf(check = cidr::check)]
    pool_id: String,
    /// Its name.
    #[tf(check = not_blank)]
    name: String,
    /// The block. An address is a /32 or /128.
    cidr: Computed<String>,
    /// The block's prefix length.
    size: Computed<i64>,
    /// Its note, or `""`.
    description: Computed<String>,
}

impl From<&Block> for Held {
    fn from(block: &Block) -> Self {
        Self {
            cidr: Computed::Known(block.cidr.to_string()),
            name: Computed::Known(block.meta.name.clone()),
            description: Computed::Known(block.meta.description.clone()),
        }
    }
}

/// Looks at the stored block `pool`, which must exist.
async fn look_at<T: Send + 'static>(
    pool: &str,
    ipam: &Ipam,
    cx: &Cx,
    look: impl Fn(&Ledger, &Block) -> T + Send + Sync + 'static,
) -> Result<T> {
    let pool: Cidr = pool.parse()?;
    let store = ipam.store()?;
    let found = store.read(cx, move |ledger| {
        ledger.block(pool).map(|block| look(ledger, block)).ok_or_else(|| ledger.no_such_pool(pool))
    });
    found.await?.hint(format!("Store: {}", store.name()))
}

impl DataSource for PoolLookup {
    type Provider = Ipam;
    const TYPE_NAME: &str = "ipam_pool";

    async fn read(mut self, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let survey = |ledger: &Ledger, pool: &Block| {
            let children = ledger.children(Some(pool.cidr)).filter_map(|cidr| ledger.block(cidr));
            let held: Vec<Held> = children.map(Held::from).collect();
            (pool.meta.description.clone(), held, ledger.free_blocks(pool.cidr))
        };
        let (description, held, free) =
            look_at(&self.cidr, ipam, cx, survey).await.at(Self::ATTR.cidr)?;
        self.description.set(description);
        self.allocations.set(held);
        self.free_cidrs.set(free.iter().map(Cidr::to_string).collect::<Vec<_>>());
        Ok(self)
    }
}

impl DataSource for AllocationLookup {
    type Provider = Ipam;
    const TYPE_NAME: &str = "ipam_allocation";

    async fn read(mut self, ipam: &Ipam, cx: &Cx) -> Result<Self> {
        let name = self.name.clone();
        let named = move |ledger: &Ledger, pool: &Block| -> Vec<Block> {
            ledger.named(pool.cidr, &name).filter_map(|cidr| ledger.block(cidr).cloned()).collect()
        };
        let found = look_at(&self.pool_id, ipam, cx, named).await.at(Self::ATTR.pool_id)?;
        let [block] = found.as_slice() else {
            let pool = &self.pool_id;
            let name = &self.name;
            let cidrs: Vec<Cidr> = found.iter().map(|block| block.cidr).collect();
            let error = if cidrs.is_empty() {
                Error::new(format!("Pool {pool} has no allocation named {name:?}")).hint(
                    "The data source ipam_pool lists the names. If this run makes the \
                     allocation, add depends_on.",
                )
            } else {
                Error::new(format!(
                    "Pool {pool} has several allocations named {name:?}: {}",
                    list(&cidrs)
                ))
                .hint(
                    "Rename all but one, or pick from the `allocations` of the data source \
                     ipam_pool.",
                )
            };
            return Err(error.at(Self::ATTR.name));
        };
        self.cidr.set(block.cidr.to_string());
        self.size.set(block.cidr.size());
        self.description.set(&block.meta.description);
        Ok(self)
    }
}
