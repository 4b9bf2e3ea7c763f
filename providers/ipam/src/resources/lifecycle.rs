//! What pools, allocations and addresses do alike, once they are reduced to a [`Block`].

use std::collections::HashSet;

use interlock::{Attr, Computed, Cx, Error, Model, Name, Plan, Result, ResultExt, Warning};

use crate::Ipam;
use crate::cidr::Cidr;
use crate::ledger::{Block, Change, Done, Ledger, Meta, Ownership, Request, Source, Wanted};
use crate::store::InDoubt;

/// The private entry that says whether the last refresh found the block missing.
const WAS_MISSING: &str = "was_missing";

const TAKEN: &str =
    "adopt_existing is on. The other state loses the block, and its network may still be using it.";

/// A resource that holds one block.
pub trait Holder: Model {
    /// `None` if the state has no usable CIDR, as after a create that failed under agrrh/ipam.
    fn block(&self) -> Option<Block>;
    /// Fills in what a create computes.
    fn hold(&mut self, cidr: Cidr, claim: String);
    fn claim(&mut self) -> &mut Computed<String>;
    /// Takes the store's name, description and claim.
    fn set_from_store(&mut self, stored: Meta);
}

#[derive(Model)]
pub struct Identity {
    /// The CIDR under which it is stored. Widening a pool changes it.
    pub cidr: String,
}

impl Identity {
    pub fn of(holder: &impl Holder) -> Option<Self> {
        Some(Self { cidr: holder.block()?.cidr.to_string() })
    }
}

pub fn meta(claim: &Computed<String>, name: &Option<String>, description: &Option<String>) -> Meta {
    Meta {
        claim: claim.known().cloned().unwrap_or_default(),
        owner: String::new(),
        name: name.clone().unwrap_or_default(),
        description: description.clone().unwrap_or_default(),
    }
}

/// The store has one spelling for both null and `""`, so the state keeps its own.
pub fn refresh_text(ours: &mut Option<String>, stored: String) {
    if ours.as_deref().unwrap_or_default() != stored {
        *ours = if stored.is_empty() { None } else { Some(stored) };
    }
}

/// A record without a claim was rewritten by a tool that drops it; the state keeps its own.
pub fn refresh_claim(ours: &mut Computed<String>, stored: String) {
    if !stored.is_empty() {
        ours.set(stored);
    }
}

/// What tells a block from the others of its pool, if it has a name.
pub fn block_name(pool_id: &str, name: &str, size: Option<i64>) -> Option<Name> {
    let pool: Cidr = pool_id.parse().ok()?;
    let size = size.unwrap_or(pool.host_size().into());
    if name.is_empty() {
        return None;
    }
    Some(Name::new("Block", format!("{name:?} (/{size} in {pool})")))
}

fn owned(mut block: Block, cx: &Cx) -> Result<Block> {
    block.meta.owner = cx.owner()?.to_string();
    Ok(block)
}

/// Fails the plan if the create would conflict with a block that this state did not make.
pub async fn check_name(
    name: &Name,
    wanted: Wanted,
    label: String,
    ipam: &Ipam,
    cx: &Cx,
) -> Result<()> {
    let Some(store) = &ipam.store else { return Ok(()) };
    if cx.is_in_state(name) {
        return Ok(());
    }
    let owner = cx.owner_so_far().map(|owner| owner.to_string()).unwrap_or_default();
    let meta = Meta { owner, name: label, ..Meta::default() };
    let request = Request { wanted, meta, adopt: ipam.adopt_existing };
    match store.read(cx, move |ledger| ledger.existing_block(&request, &HashSet::new())).await {
        Ok(Ok(Some(Done { cidr, source: Source::AnotherOwner, .. }))) => {
            cx.warn(Warning::new(format!("{cidr} will be taken from another state")).hint(TAKEN));
        }
        Ok(Ok(_)) => {}
        Ok(Err(taken)) => cx.refuse_name(name, taken.into())?,
        // The same run may yet set the store up.
        Err(error) => tracing::debug!("Cannot tell whether {name} exists: {error}"),
    }
    Ok(())
}

/// Gives `holder` its block and a new claim. Nothing that can fail comes after the commit.
pub async fn create<H: Holder>(
    holder: &mut H,
    wanted: Wanted,
    meta: Meta,
    ipam: &Ipam,
    cx: &Cx,
) -> Result<Done> {
    ipam.warn_of_leftovers(cx).await;
    let stamp = cx.new_stamp()?;
    let claim = stamp.claim().to_owned();
    let meta = Meta { claim: claim.clone(), owner: stamp.owner().to_string(), ..meta };
    let unconfirmed = meta.unconfirmed_claim();
    let request = Request { wanted, meta, adopt: ipam.adopt_existing };
    let done = match ipam.store()?.change(cx, Change::Create(request)).await {
        Ok(done) => done,
        Err(error) => {
            // The state gets it as tainted, and the next apply frees the block if it has this claim.
            if let Some(InDoubt { cidr }) = error.find() {
                holder.hold(*cidr, unconfirmed);
                cx.checkpoint(holder);
            }
            return Err(error);
        }
    };
    holder.hold(done.cidr, claim);
    let cidr = done.cidr;
    match done.source {
        Source::New => {}
        Source::EarlierRun => cx.warn(
            Warning::new("Resumed an earlier run").hint(format!("{cidr} was made for this state.")),
        ),
        Source::NoOwner => {
            cx.warn(Warning::new(format!("Adopted {cidr}, which the store already held")).hint(
                "adopt_existing is on. If another state also holds this block, that one has now \
                 lost it.",
            ))
        }
        Source::AnotherOwner => {
            cx.warn(Warning::new(format!("Adopted {cidr} from another state")).hint(TAKEN));
        }
    }
    Ok(done)
}

/// A block that the store has lost stays in state: dropping it would renumber a live network.
pub async fn read<H: Holder>(mut holder: H, ipam: &Ipam, cx: &Cx) -> Result<Option<H>> {
    let (Some(block), Some(store)) = (holder.block(), &ipam.store) else { return Ok(Some(holder)) };
    cx.note_claims([block.meta.confirmed_claim().as_str()]);
    let ownership = ownership(&block, ipam, cx).await?;
    // A run released the block, and was killed before it could save the state.
    if !matches!(ownership, Ownership::Ours(_))
        && store.was_released(cx, &block.meta.confirmed_claim()).await?
    {
        return Ok(None);
    }
    let is_missing = matches!(ownership, Ownership::Missing);
    if is_missing != was_missing(cx) {
        cx.set_private(WAS_MISSING, &is_missing)?;
    }
    match ownership {
        Ownership::Ours(stored) => {
            if block.meta.is_in_doubt() {
                let claim = block.meta.confirmed_claim();
                *holder.claim() =
                    if claim.is_empty() { Computed::Null } else { Computed::Known(claim) };
            }
            holder.set_from_store(stored)
        }
        Ownership::Claimed(stored) => {
            if block.meta.is_in_doubt() {
                // The create was not stored, or the release was. The block is another's now.
                return Ok(None);
            }
            if ipam.adopt_existing && block.meta.claim.is_empty() {
                if stored.stamp().is_some_and(|stamp| !cx.is_own(&stamp)) {
                    let summary = format!("Adopted {}, which another state holds too", block.cidr);
                    cx.warn(
                        Warning::new(summary)
                            .hint("adopt_existing is on. Remove it from one of them."),
                    );
                }
                holder.set_from_store(stored);
            } else {
                cx.warn(mismatch(&block, &Ownership::Claimed(stored), ipam)?);
            }
        }
        Ownership::Missing => {
            if is_child_in_doubt(&block) && !knows_range(&block, ipam, cx).await? {
                // The pool is missing too, so this may be the wrong store.
                cx.warn(mismatch(&block, &Ownership::Missing, ipam)?);
            } else if block.meta.is_in_doubt() {
                // The create was not stored, or the release was.
                return Ok(None);
            } else if ipam.restore_missing {
                let cidr = block.cidr;
                cx.warn(match store.change(cx, Change::Restore(owned(block, cx)?)).await {
                    Ok(_) => Warning::new(format!("Restored {cidr} to the store {}", store.name())),
                    Err(error) => error.context(format!("Cannot restore {cidr}")),
                });
            } else {
                cx.warn(mismatch(&block, &Ownership::Missing, ipam)?);
            }
        }
    }
    Ok(Some(holder))
}

/// Fails if the state goes on holding what the store does not: others could be given it.
pub async fn plan<H: Holder>(plan: &Plan<H>, ipam: &Ipam, cx: &Cx) -> Result<()> {
    let block = plan.prior()?.and_then(|holder| holder.block());
    cx.note_claims(block.as_ref().map(|block| block.meta.confirmed_claim()).as_deref());
    let Some(block) = block else { return Ok(()) };
    if ipam.store.is_none() || plan.replaces() {
        return Ok(());
    }
    match ownership(&block, ipam, cx).await? {
        Ownership::Ours(_) => Ok(()),
        other => Err(mismatch(&block, &other, ipam)?.hint(
            "To give the block up instead, `state rm` the resource. To destroy everything, pass \
             -refresh=false.",
        )),
    }
}

/// A new `pool_id` replaces the resource, unless its pool is being widened or has been. In that
/// case, returns the block and the wider pool.
pub async fn plan_pool_id<H: Holder>(
    plan: &mut Plan<H>,
    pool_id: Attr<H, String>,
    ipam: &Ipam,
    cx: &Cx,
) -> Result<Option<(Cidr, Cidr)>> {
    if plan.is_create() || !plan.changes(pool_id.path()) {
        return Ok(None);
    }
    if let Some(block) = plan.prior()?.and_then(|holder| holder.block())
        && let Some(pool) =
            plan.get(pool_id.clone()).known().and_then(|text| text.parse::<Cidr>().ok())
        && block.parent.is_some_and(|old| pool.encloses(old))
    {
        let cidr = block.cidr;
        if ipam.store()?.read(cx, move |ledger| ledger.follows(&block, pool)).await? {
            return Ok(Some((cidr, pool)));
        }
    }
    plan.replace(pool_id);
    Ok(None)
}

pub async fn update<H: Holder>(holder: H, prior: H, ipam: &Ipam, cx: &Cx) -> Result<H> {
    let block = holder
        .block()
        .ok_or_else(|| Error::new("The state has no valid CIDR; apply with -replace"))?;
    let block = owned(block, cx)?;
    let change = match (prior.block(), block.parent) {
        (Some(old), None) if old.cidr != block.cidr => Change::Widen { from: old.cidr, to: block },
        (Some(old), Some(pool)) if old.parent != block.parent => {
            let absence = move |ledger: &Ledger| match ledger.block(pool) {
                Some(_) => Ok(()),
                None => Err(ledger.no_such_pool(pool)),
            };
            let hint = "Widen the pool first. Until then the block stays as it is.";
            ipam.store()?.read(cx, absence).await?.hint(hint)?;
            Change::Describe(block)
        }
        _ => Change::Describe(block),
    };
    ipam.store()?.change(cx, change).await?;
    Ok(holder)
}

pub async fn delete(mut holder: impl Holder, ipam: &Ipam, cx: &Cx) -> Result<()> {
    let Some(block) = holder.block() else { return Ok(()) };
    cx.note_claims([block.meta.confirmed_claim().as_str()]);
    ipam.warn_of_leftovers(cx).await;
    // A release succeeds on any store that lacks the block, and the right one would keep it for ever.
    if (was_missing(cx) || is_child_in_doubt(&block)) && !knows_range(&block, ipam, cx).await? {
        return Err(mismatch(&block, &Ownership::Missing, ipam)?.hint(
            "The store has no pool for it either, so it cannot tell that the block is free. To \
             give the block up all the same, `state rm` the resource.",
        ));
    }
    let unconfirmed = block.meta.unconfirmed_claim();
    let Err(error) = ipam.store()?.change(cx, Change::Release(block)).await else { return Ok(()) };
    // The release may have been committed. Without the mark, the next refresh would take the freed
    // block for one that the store has lost.
    if error.find::<InDoubt>().is_some() {
        holder.claim().set(unconfirmed);
        cx.checkpoint(&holder);
    }
    Err(error)
}

/// The stored block that an import ID names.
pub async fn find(id: &str, ipam: &Ipam, cx: &Cx) -> Result<Block> {
    let cidr: Cidr = id.trim().parse()?;
    let store = ipam.store()?;
    store.read(cx, move |ledger| ledger.block(cidr).cloned()).await?.ok_or_else(|| {
        Error::new(format!("{cidr} is not in the store {}", store.name())).hint(
            "The import ID is the CIDR of a stored block. To reserve a new one, set `cidr` and \
             apply.",
        )
    })
}

fn was_missing(cx: &Cx) -> bool {
    cx.private(WAS_MISSING).unwrap_or(false)
}

/// Whether `block` is in doubt and has a parent. The right store would have that parent, which
/// lets us detect a wrong store. A pool in doubt allows no such check.
fn is_child_in_doubt(block: &Block) -> bool {
    block.meta.is_in_doubt() && block.parent.is_some()
}

async fn knows_range(block: &Block, ipam: &Ipam, cx: &Cx) -> Result<bool> {
    let cidr = block.cidr;
    ipam.store()?.read(cx, move |ledger| ledger.knows_range(cidr)).await
}

async fn ownership(block: &Block, ipam: &Ipam, cx: &Cx) -> Result<Ownership> {
    let block = block.clone();
    ipam.store()?.read(cx, move |ledger| ledger.ownership(&block)).await
}

fn mismatch(block: &Block, ownership: &Ownership, ipam: &Ipam) -> Result<Error> {
    let cidr = block.cidr;
    let store = ipam.store()?.name();
    Ok(match ownership {
        Ownership::Missing => Error::new(format!("The state holds {cidr}, but the store does not"))
            .hint(format!(
                "The store {store} is missing, stale or was edited. Check the provider's `file` or \
             `postgres_url`, and bring back the latest copy. If there is none, run \
             `apply -refresh-only` with restore_missing \
             (IPAM_RESTORE_MISSING=true) in each workspace that uses it."
            )),
        _ => Error::new(format!("The store holds {cidr} under another claim")).hint(
            match block.meta.claim.as_str() {
                "" => format!(
                    "The state has no claim, as after an apply under agrrh/ipam, and the store \
                     {store} has one. If the block is this resource's, run `apply -refresh-only` \
                     with adopt_existing (IPAM_ADOPT_EXISTING=true)."
                ),
                _ => format!(
                    "The store {store} gave it to another resource, so two networks may be using \
                     it. Bring back the right store; or, if the block is this resource's, `state \
                     rm` it and import {cidr}."
                ),
            },
        ),
    })
}
