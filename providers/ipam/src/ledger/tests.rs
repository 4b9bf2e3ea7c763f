use std::collections::HashSet;
use std::net::IpAddr;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn cidr(text: &str) -> Cidr {
    text.parse().unwrap()
}

fn block(text: &str, parent: Option<&str>) -> Block {
    Block { cidr: cidr(text), parent: parent.map(cidr), meta: Meta::default() }
}

fn create(ledger: &mut Ledger, wanted: Wanted) -> Result<Cidr> {
    let request = Request { wanted, meta: Meta::default(), adopt: false };
    ledger
        .apply(Change::Create(request), &mut HashSet::new())
        .map(|done| done.cidr)
        .map_err(Into::into)
}

fn release(ledger: &mut Ledger, block: Block) -> Result<()> {
    ledger.apply(Change::Release(block), &mut HashSet::new()).map(drop).map_err(Into::into)
}

/// Each step is a size, or `-` and a block to release. Returns the blocks given out.
fn run(pool: &str, steps: &str) -> String {
    let mut ledger = Ledger::default();
    create(&mut ledger, Wanted::Pool(cidr(pool))).unwrap();
    let results = steps.split(' ').filter_map(|step| {
        if let Some(held) = step.strip_prefix('-') {
            release(&mut ledger, block(held, Some(pool))).unwrap();
            return None;
        }
        let wanted =
            Wanted::BestFit { pool: cidr(pool), size: step.parse().unwrap(), disallowed: vec![] };
        Some(create(&mut ledger, wanted).map_or_else(|error| error.detail(), |c| c.to_string()))
    });
    results.collect::<Vec<_>>().join(" ")
}

#[test]
fn blocks_come_in_go_ipams_order() {
    assert_eq!(
        run("192.168.0.0/20", "21 22 -192.168.8.0/22 28 22"),
        "192.168.0.0/21 192.168.8.0/22 192.168.8.0/28 192.168.12.0/22"
    );
    assert_eq!(
        run("10.0.0.0/16", "24 26 24 25 26 22 32"),
        "10.0.0.0/24 10.0.1.0/26 10.0.2.0/24 10.0.1.128/25 10.0.1.64/26 10.0.4.0/22 10.0.3.0/32"
    );
    assert!(run("10.0.0.0/24", "25 26 28 -10.0.0.0/25 28 27 27 25").starts_with(
        "10.0.0.0/25 10.0.0.128/26 10.0.0.192/28 10.0.0.208/28 10.0.0.224/27 10.0.0.0/27 \
         Its largest free blocks are 10.0.0.64/26, 10.0.0.32/27."
    ));
}

#[test]
fn the_whole_address_space_can_be_a_pool() {
    assert_eq!(run("::/0", "128 1 128 -::/128 -::1/128 1"), "::/128 8000::/1 ::1/128 ::/1");
    assert_eq!(run("0.0.0.0/0", "1 1"), "0.0.0.0/1 128.0.0.0/1");
}

#[test]
fn either_half_of_an_interrupted_write_holds_its_block() {
    let mut pool = Record::new(block("10.0.0.0/16", None));
    pool.hold(cidr("10.0.0.0/24"));
    let child = Record::new(block("10.0.1.0/24", Some("10.0.0.0/16")));
    let mut ledger = Ledger::from_records(vec![pool, child]).unwrap();
    let next = create(
        &mut ledger,
        Wanted::BestFit { pool: cidr("10.0.0.0/16"), size: 24, disallowed: vec![] },
    );
    assert_eq!(next.unwrap(), cidr("10.0.2.0/24"));
}

#[test]
fn an_orphan_keeps_its_addresses_and_can_get_its_parent_back() {
    let pool = cidr("10.0.0.0/16");
    let records = [block("10.0.0.0/16", None), block("10.0.0.0/26", Some("10.0.0.0/24"))];
    let mut ledger = Ledger::from_records(records.map(Record::new).into()).unwrap();
    assert_eq!(
        create(&mut ledger, Wanted::BestFit { pool, size: 24, disallowed: vec![] }).unwrap(),
        cidr("10.0.1.0/24")
    );
    assert!(create(&mut ledger, Wanted::Pinned { pool, cidr: cidr("10.0.0.0/25") }).is_err());

    create(&mut ledger, Wanted::Pinned { pool, cidr: cidr("10.0.0.0/24") }).unwrap();
    let refusal = release(&mut ledger, block("10.0.0.0/24", Some("10.0.0.0/16"))).unwrap_err();
    assert_eq!(refusal.summary(), "10.0.0.0/24 still holds allocations: 10.0.0.0/26");
}

#[test]
fn leases_block_children_and_release() {
    let mut pool = Record::new(block("10.0.0.0/24", None));
    pool.ips.insert("10.0.0.1".to_owned(), true);
    let mut ledger = Ledger::from_records(vec![pool]).unwrap();
    let child = create(
        &mut ledger,
        Wanted::BestFit { pool: cidr("10.0.0.0/24"), size: 28, disallowed: vec![] },
    );
    for refusal in [child.map(drop), release(&mut ledger, block("10.0.0.0/24", None))] {
        assert!(refusal.unwrap_err().summary().contains("leased by go-ipam"));
    }
}

/// Best fit by brute force, over the 256 addresses of a pool.
fn reference_fit(used: &[bool; 256], length: usize) -> Option<usize> {
    let is_free = |start: usize, length: usize| !used[start..start + length].contains(&true);
    let room_around = |start: usize| {
        (0..=8).map(|bits| 1 << bits).filter(|room| is_free(start / room * room, *room)).max()
    };
    (0..256)
        .step_by(length)
        .filter(|start| is_free(*start, length))
        .min_by_key(|s| (room_around(*s), *s))
}

fn span(block: Cidr) -> std::ops::RangeInclusive<usize> {
    let low_byte = |address| match address {
        IpAddr::V4(address) => usize::from(address.octets()[3]),
        IpAddr::V6(address) => usize::from(address.octets()[15]),
    };
    low_byte(block.first())..=low_byte(block.last())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), cases: 128, failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn the_allocator_agrees_with_brute_force(
        v6: bool,
        steps in prop::collection::vec((0..6u8, 0..8u8, any::<u8>()), 1..80),
    ) {
        let at = |byte: u8, bits: u8| match v6 {
            true => cidr(&format!("2001:db8::{byte:x}/{}", 128 - bits)),
            false => cidr(&format!("10.1.2.{byte}/{}", 32 - bits)),
        };
        let pool = at(0, 8);
        let mut ledger = Ledger::default();
        create(&mut ledger, Wanted::Pool(pool)).unwrap();
        let mut used = [false; 256];
        let mut held = Vec::new();
        for (action, bits, byte) in steps {
            let pin = at(byte, bits);
            let mut barred = used;
            barred[span(pin)].fill(true);
            let (wanted, expected) = match action {
                0 if !held.is_empty() => {
                    let cidr = held.swap_remove(usize::from(byte) % held.len());
                    release(&mut ledger, Block { cidr, parent: Some(pool), meta: Meta::default() }).unwrap();
                    used[span(cidr)].fill(false);
                    continue;
                }
                1 => (Wanted::Pinned { pool, cidr: pin }, (!used[span(pin)].contains(&true)).then_some(pin)),
                2 => {
                    let hosts = 1..=if v6 { 255 } else { 254 };
                    let lowest = hosts.into_iter().find(|host| !barred[usize::from(*host)]);
                    (Wanted::LowestAddress { pool, disallowed: vec![pin] }, lowest.map(|host| at(host, 0)))
                }
                3 => (
                    Wanted::BestFit { pool, size: at(0, byte % 8).size(), disallowed: vec![pin] },
                    reference_fit(&barred, 1 << (byte % 8)).map(|start| at(start as u8, byte % 8)),
                ),
                _ => (
                    Wanted::BestFit { pool, size: pin.size(), disallowed: vec![] },
                    reference_fit(&used, 1 << bits).map(|start| at(start as u8, bits)),
                ),
            };
            ledger.take_touched();
            prop_assert_eq!(create(&mut ledger, wanted).ok(), expected);
            prop_assert_eq!(!ledger.take_touched().is_empty(), expected.is_some());
            if let Some(cidr) = expected { used[span(cidr)].fill(true); }
            held.extend(expected);
        }
    }
}

fn claimed(wanted: Wanted, claim: &str) -> Change {
    let meta = Meta { claim: claim.to_owned(), ..Meta::default() };
    Change::Create(Request { wanted, meta, adopt: false })
}

#[test]
fn a_replay_does_once_what_may_have_been_done() {
    let pool = cidr("10.0.1.0/24");
    let wider = block("10.0.0.0/16", None);
    let changes = [
        claimed(Wanted::Pool(pool), ""),
        claimed(Wanted::Pool(cidr("10.9.0.0/16")), "a"),
        claimed(Wanted::BestFit { pool, size: 26, disallowed: vec![] }, "b"),
        claimed(Wanted::LowestAddress { pool, disallowed: Vec::new() }, "c"),
        Change::Widen { from: pool, to: wider },
        Change::Restore(block("10.0.7.0/24", Some("10.0.0.0/16"))),
        Change::Release(block("10.0.7.0/24", Some("10.0.0.0/16"))),
    ];
    let mut ledger = Ledger::default();
    let claims = &mut HashSet::new();
    ledger.apply(changes[0].clone(), claims).unwrap();
    for change in &changes[1..] {
        ledger.take_touched();
        let done = ledger.replay(change.clone(), claims).unwrap();
        assert!(ledger.take_touched().contains(&done.cidr));
        assert_eq!(ledger.replay(change.clone(), claims).unwrap(), done);
        assert!(ledger.take_touched().is_empty());
    }
}

#[test]
fn widening_touches_both_pools_and_their_direct_children() {
    let blocks = [
        block("10.0.1.0/24", None),
        block("10.0.1.0/25", Some("10.0.1.0/24")),
        block("10.0.1.0/26", Some("10.0.1.0/25")),
        block("10.0.2.0/26", Some("10.0.2.0/24")),
    ];
    let mut ledger = Ledger::from_records(blocks.map(Record::new).into()).unwrap();
    let widen = |to| Change::Widen { from: cidr("10.0.1.0/24"), to: block(to, None) };
    let over_an_orphan = ledger.apply(widen("10.0.0.0/22"), &mut HashSet::new()).unwrap_err();
    assert!(interlock::Error::from(over_an_orphan).detail().contains("overlaps 10.0.2.0/26"));
    assert!(ledger.take_touched().is_empty());

    ledger.apply(widen("10.0.0.0/23"), &mut HashSet::new()).unwrap();
    assert_eq!(
        ledger.take_touched(),
        ["10.0.0.0/23", "10.0.1.0/24", "10.0.1.0/25"].map(cidr).into()
    );
    assert_eq!(ledger.free_blocks(cidr("10.0.0.0/23")), ["10.0.0.0/24", "10.0.1.128/25"].map(cidr));
    let reserved = ledger.record(cidr("10.0.0.0/23")).unwrap().ips.keys();
    assert_eq!(Vec::from_iter(reserved), ["10.0.0.0", "10.0.1.255"]);
}
