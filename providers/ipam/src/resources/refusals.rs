//! The ledger's refusals as diagnostics: what is wrong, how to fix it, and which attribute.

use interlock::Error;

use super::{Address, Allocation, Pool};
use crate::cidr::Cidr;
use crate::ledger::{Overlap, Refusal, list};

const INDIVISIBLE: &str = "A single address cannot be divided; use a larger pool.";
const PIN_A_FREE_BLOCK: &str = "Pin a free block, or import this one by its CIDR if it is this \
    resource's. If an automatic allocation took it, make that one wait for this with depends_on, \
    or list the block in its disallowed_cidrs.";

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::BlockOutsidePool { pool, cidr } => Self::new(format!(
                "{cidr} is not inside pool {pool}"
            ))
            .hint("Pin a block that lies in the pool and is smaller than it, or remove `cidr`.")
            .at(Allocation::ATTR.cidr),
            Refusal::AddressOutsidePool { pool, cidr } => {
                Self::new(format!("{} is not inside pool {pool}", cidr.first()))
                    .hint("Pin an address that lies in the pool, or remove `address`.")
                    .at(Address::ATTR.address)
            }
            Refusal::SizeOutOfRange { pool, size } => {
                Self::new(format!("Pool {pool} cannot hold a block of size {size}"))
                    .hint(sizes_in(pool))
                    .at(Allocation::ATTR.size)
            }
            Refusal::IndivisiblePool(pool) => {
                Self::new(format!("Pool {pool} cannot hold an address"))
                    .hint(INDIVISIBLE)
                    .at(Address::ATTR.pool_id)
            }
            Refusal::PoolOverlaps(overlap) => overlapping(overlap)
                .hint(
                    "Pools cannot overlap. To divide a block, give its `id` as the `pool_id` of \
                     allocations.",
                )
                .at(Pool::ATTR.cidr),
            Refusal::BlockOverlaps(overlap) => {
                overlapping(overlap).hint(PIN_A_FREE_BLOCK).at(Allocation::ATTR.cidr)
            }
            Refusal::AddressOverlaps(overlap) => {
                overlapping(overlap).hint(PIN_A_FREE_BLOCK).at(Address::ATTR.address)
            }
            Refusal::NoFreeBlock { pool, size, has_disallowed, largest } => {
                let room = match largest.as_slice() {
                    [] if has_disallowed => "All of it is held or disallowed.".to_owned(),
                    [] => "The pool is full.".to_owned(),
                    blocks => format!("Its largest free blocks are {}.", list(blocks)),
                };
                let hint = "Ask for a smaller block, release some, or widen the pool.";
                Self::new(format!("Pool {pool} has no free /{size}{}", outside(has_disallowed)))
                    .hint(format!("{room} {hint}"))
                    .at(Allocation::ATTR.size)
            }
            Refusal::NoFreeAddress { pool, has_disallowed } => {
                Self::new(format!("Pool {pool} has no free address{}", outside(has_disallowed)))
                    .hint(
                        "Release one, or widen the pool. Its first address, and in IPv4 its last, \
                         must be pinned to be used.",
                    )
                    .at(Address::ATTR.pool_id)
            }
            Refusal::NoSuchPool { pool, pools } => {
                Self::new(format!("Pool {pool} is not in the store")).hint(format!(
                    "Create it with an ipam_pool and refer to its `id`, or check the provider's \
                     `file` or `postgres_url`. A pool that was widened goes by its new CIDR. The \
                     store's pools: {}.",
                    list(&pools)
                ))
            }
            Refusal::Leased(cidr) => {
                Self::new(format!("{cidr} has single addresses leased by go-ipam")).hint(
                    "It cannot be divided, widened or released until they are released with \
                     go-ipam.",
                )
            }
            Refusal::UnusablePool(reason) => Self::from(*reason).at(Allocation::ATTR.pool_id),
            Refusal::PoolExists { cidr, made_here } => {
                Self::new(format!("Pool {cidr} already exists"))
                    .hint(hint_for_name_in_use(cidr, made_here))
                    .at(Pool::ATTR.cidr)
            }
            Refusal::NameHeld { name, first, holders, made_here } => {
                Self::new(format!("The name {name:?} is already held by {}", list(&holders)))
                    .hint(hint_for_name_in_use(first, made_here))
                    .at(Allocation::ATTR.name)
            }
            Refusal::Lost(cidr) => {
                Self::new(format!("The store no longer holds {cidr} for this resource"))
                    .hint("It changed after the plan was made. Plan again.")
            }
            Refusal::NotEmpty { cidr, children } => {
                Self::new(format!("{cidr} still holds allocations: {}", list(&children))).hint(
                    "Destroy them first, in whichever workspace has them. One that no state \
                     holds can be imported by its CIDR and then destroyed.",
                )
            }
            Refusal::NotASupernet { from, to } => {
                Self::new(format!("{to} is not a supernet of {from}"))
            }
            Refusal::NoRoomToWiden { from, overlap } => overlapping(overlap)
                .context(format!("Cannot widen pool {from}"))
                .hint(
                    "Choose a supernet that is free, destroy what is in the way first, or add \
                     another pool.",
                )
                .at(Pool::ATTR.cidr),
        }
    }
}

fn overlapping(Overlap { wanted, holder, name }: Overlap) -> Error {
    let by = if name.is_empty() { String::new() } else { format!(" by {name:?}") };
    Error::new(format!("{wanted} overlaps {holder}, which is already held{by}"))
}

fn sizes_in(pool: Cidr) -> String {
    if pool.is_host() {
        return INDIVISIBLE.to_owned();
    }
    format!("`size` is a prefix length: in this pool, {} to {}.", pool.size() + 1, pool.host_size())
}

fn outside(has_disallowed: bool) -> &'static str {
    if has_disallowed { " outside `disallowed_cidrs`" } else { "" }
}

fn hint_for_name_in_use(cidr: Cidr, made_here: bool) -> String {
    if made_here {
        return "Another resource in this run has just made it. Change one of the two.".to_owned();
    }
    format!(
        "This state did not make it. If it is this resource's all the same, import it with the ID \
         {cidr} or run once with adopt_existing (IPAM_ADOPT_EXISTING=true). Otherwise choose \
         another."
    )
}
