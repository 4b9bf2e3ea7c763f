//! One object's life, under every placing of up to two mishaps among its calls.

use super::*;
use crate::Guarded;
use crate::cx::Run;
use crate::owner::{Caller, Ownership};
use crate::ownership::Owner;

const MOST_MISHAPS: usize = 2;
const RIVALS: u32 = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    KilledBefore,
    KilledAfter,
    RequestLost,
    ReplyLost,
    Conflict,
    StampedRival,
    BareRival,
}

const MISHAPS: [Mishap; 7] = [
    Mishap::KilledBefore,
    Mishap::KilledAfter,
    Mishap::RequestLost,
    Mishap::ReplyLost,
    Mishap::Conflict,
    Mishap::StampedRival,
    Mishap::BareRival,
];

#[derive(Clone, Debug, PartialEq)]
struct Object {
    id: String,
    stamp: Option<String>,
    content: u32,
}

#[derive(Default)]
struct World {
    object: Option<Object>,
    rivals: Option<Object>,
    made: usize,
    calls: usize,
    /// By the number of the call.
    script: Vec<(usize, Mishap)>,
    /// The service has no place for a stamp.
    drops_stamps: bool,
    is_killed: bool,
    has_had_mishap: bool,
}

impl World {
    fn call<T>(&mut self, is_write: bool, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let failure = |effect| Err(Error::new("mishap").with_effect(effect));
        if self.is_killed {
            return failure(Effect::Refused);
        }
        let mishap = self.script.iter().find(|(at, _)| *at == self.calls).map(|(_, it)| *it);
        self.calls += 1;
        self.has_had_mishap |= mishap.is_some();
        let lost = if is_write { Effect::InDoubt } else { Effect::Transient };
        match mishap {
            Some(Mishap::KilledBefore) => {
                self.is_killed = true;
                failure(Effect::Refused)
            }
            Some(Mishap::KilledAfter) => {
                self.is_killed = true;
                work(self)
            }
            Some(Mishap::RequestLost) => failure(lost),
            Some(Mishap::ReplyLost) => work(self).and_then(|_| failure(lost)),
            Some(Mishap::Conflict) if is_write => failure(Effect::Conflict),
            Some(rival @ (Mishap::StampedRival | Mishap::BareRival)) if self.rivals.is_none() => {
                let stamp = Stamp::new(Owner::of(&["rival"]))?.to_string();
                let stamp = (rival == Mishap::StampedRival).then_some(stamp);
                self.rivals = Some(Object { id: "theirs".into(), stamp, content: RIVALS });
                self.object.clone_from(&self.rivals);
                work(self)
            }
            _ => work(self),
        }
    }

    fn kept(&self, stamp: &Stamp) -> Option<String> {
        (!self.drops_stamps).then(|| stamp.to_string())
    }

    fn expect(&self, live: Option<&Object>) -> Result<()> {
        let conflict = Error::new("changed").with_effect(Effect::Conflict);
        if self.object.as_ref() == live { Ok(()) } else { Err(conflict) }
    }
}

#[derive(Clone, Default)]
struct Stored {
    id: Option<String>,
    content: u32,
    private: Vec<u8>,
    is_tainted: bool,
}

struct Thing<'a> {
    world: &'a Guarded<World>,
    id: Option<String>,
    content: u32,
    rejects_duplicates: bool,
}

impl Remote for Thing<'_> {
    type Live = Object;

    fn name(&self) -> Name {
        Name::new("Thing", "a")
    }

    fn stored_id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    fn facts(live: &Object) -> Facts<'_> {
        Facts { id: &live.id, stamp: live.stamp.as_deref(), deletion: None }
    }

    fn rejects_duplicates(&self) -> bool {
        self.rejects_duplicates
    }

    fn carries_stamp(&self) -> bool {
        self.world.with(|world| !world.drops_stamps)
    }

    fn checkpoint(&self, cx: &Cx) {
        cx.notes(|notes| notes.checkpoint = Some(crate::Value::Null));
    }

    async fn find(&self, _: &Cx) -> Result<Option<Object>> {
        self.world.with(|world| world.call(false, |world| Ok(world.object.clone())))
    }

    async fn create(&self, stamp: &Stamp, _: &Cx) -> Result<Object> {
        let create = |world: &mut World| {
            world.expect(None)?;
            world.made += 1;
            let id = world.made.to_string();
            let stamp = world.kept(stamp);
            Ok(world.object.insert(Object { id, stamp, content: self.content }).clone())
        };
        self.world.with(|world| world.call(true, create))
    }

    async fn update(&self, live: Object, stamp: &Stamp, _: Purpose, _: &Cx) -> Result<Object> {
        let update = |world: &mut World| {
            world.expect(Some(&live))?;
            let changed = Object { stamp: world.kept(stamp), content: self.content, ..live };
            Ok(world.object.insert(changed).clone())
        };
        self.world.with(|world| world.call(true, update))
    }

    async fn delete(&self, live: &Object, _: &Cx) -> Result<Removal> {
        let delete = |world: &mut World| world.expect(Some(live)).map(|()| world.object = None);
        self.world.with(|world| world.call(true, delete)).map(|()| Removal::Begun)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Goal {
    Have(u32),
    /// As `Have`, with an object of other content replaced.
    Replace(u32),
    Nothing,
}

/// Plays the CLI: refresh, then delete, create or update.
struct Cli {
    world: Guarded<World>,
    state: Option<Stored>,
    rejects_duplicates: bool,
    /// How many objects a user would expect to have been made at most.
    allowance: usize,
}

impl Cli {
    fn thing(&self, stored: &Stored, content: u32) -> Thing<'_> {
        let world = &self.world;
        let rejects_duplicates = self.rejects_duplicates;
        Thing { world, id: stored.id.clone(), content, rejects_duplicates }
    }

    async fn run(&mut self, goal: Goal) -> Result<()> {
        let (first, _) = Cx::for_test();
        first.begin_run(Run {
            ownership: Ownership::new(Caller::UnitTest, Some("us")),
            ..Run::default()
        });
        let mut state = self.state.clone();
        let result = self.steps(goal, &mut state, &first).await;
        if self.world.with(|world| std::mem::take(&mut world.is_killed)) {
            return Err(Error::new("killed"));
        }
        self.allowance += usize::from(state.as_ref().is_some_and(|it| it.is_tainted));
        self.state = state;
        result
    }

    async fn steps(&self, goal: Goal, state: &mut Option<Stored>, first: &Cx) -> Result<()> {
        let call = |stored: &Stored| {
            let cx = first.background();
            cx.notes(|notes| notes.private.clone_from(&stored.private));
            cx
        };
        let stored = |live: Object, cx: &Cx| {
            let private = cx.notes(|notes| notes.private.clone());
            Stored { id: Some(live.id), content: live.content, private, is_tainted: false }
        };
        if let Some(old) = state.clone() {
            let cx = call(&old);
            let live = cx.read_held(&self.thing(&old, 0)).await?;
            *state = live.map(|live| Stored { is_tainted: old.is_tainted, ..stored(live, &cx) });
        }
        if let Some(old) = state.clone()
            && (old.is_tainted
                || matches!(goal, Goal::Nothing)
                || matches!(goal, Goal::Replace(new) if new != old.content))
        {
            call(&old).delete_held(&self.thing(&old, 0)).await?;
            *state = None;
        }
        let (Goal::Have(content) | Goal::Replace(content)) = goal else { return Ok(()) };
        let old = state.clone().unwrap_or_default();
        let cx = call(&old);
        let thing = self.thing(&old, content);
        let written = match state {
            Some(_) if old.content == content => return Ok(()),
            Some(_) => cx.update_held(&thing).await,
            None => cx.create_once(&thing).await.map(|created| created.live),
        };
        if cx.has_checkpoint() {
            let private = cx.notes(|notes| notes.private.clone());
            *state = Some(Stored { private, is_tainted: true, ..old });
        }
        *state = Some(stored(written?, &cx));
        Ok(())
    }
}

/// Returns how many calls there were.
async fn play(script: &[(usize, Mishap)], rejects_duplicates: bool) -> usize {
    let world = Guarded::new(World { script: script.to_vec(), ..World::default() });
    let mut cli = Cli { world, state: None, rejects_duplicates, allowance: 2 };
    for goal in [Goal::Have(1), Goal::Have(2), Goal::Replace(3), Goal::Nothing] {
        let (result, object, rivals) = loop {
            let result = cli.run(goal).await;
            let (object, rivals) = cli.world.with(|it| (it.object.clone(), it.rivals.clone()));
            assert!(rivals.is_none() || object == rivals, "{script:?} touched the rival's");
            if !cli.world.with(|world| std::mem::take(&mut world.has_had_mishap)) {
                break (result, object, rivals);
            }
        };
        let held = cli.state.as_ref().map(|stored| (stored.id.clone(), stored.content));
        let at = format!("{script:?} at {goal:?}: {result:?}");
        match goal {
            Goal::Nothing => assert!(result.is_ok() && object == rivals && held.is_none(), "{at}"),
            _ if rivals.is_some() => {
                assert!(at.contains("already exists") && held.is_none(), "{at}")
            }
            Goal::Have(content) | Goal::Replace(content) => {
                assert!(result.is_ok(), "{at}");
                let object = object.filter(|object| object.content == content).expect(&at);
                assert_eq!(held, Some((Some(object.id), content)), "{at}");
            }
        }
    }
    let (made, calls) = cli.world.with(|world| (world.made, world.calls));
    assert!(made <= cli.allowance, "{script:?} rebuilt the object");
    calls
}

#[tokio::test(start_paused = true)]
async fn every_run_is_finished_by_the_next_and_no_rival_is_touched() {
    for rejects_duplicates in [false, true] {
        let mut scripts = vec![Vec::new()];
        let mut played = 0;
        while let Some(script) = scripts.pop() {
            let calls = play(&script, rejects_duplicates).await;
            played += 1;
            if script.len() < MOST_MISHAPS {
                let first = script.last().map_or(0, |(at, _)| at + 1);
                let next = (first..calls).flat_map(|at| MISHAPS.map(|mishap| (at, mishap)));
                scripts.extend(next.map(|step| [&script[..], &[step]].concat()));
            }
        }
        assert!(played > 2_000, "only {played} scripts");
    }
}

fn without_stamps(script: &[(usize, Mishap)], rejects_duplicates: bool) -> Cli {
    let world = World { script: script.to_vec(), drops_stamps: true, ..World::default() };
    Cli { world: Guarded::new(world), state: None, rejects_duplicates, allowance: 0 }
}

#[tokio::test(start_paused = true)]
async fn an_object_without_a_stamp_outlasts_a_lost_message_at_any_call() {
    for rejects_duplicates in [false, true] {
        for mishap in [Mishap::RequestLost, Mishap::ReplyLost, Mishap::Conflict] {
            for at in 0..12 {
                let mut cli = without_stamps(&[(at, mishap)], rejects_duplicates);
                let place = format!("{mishap:?} at call {at}");
                for (goal, content) in
                    [(Goal::Have(1), Some(1)), (Goal::Have(2), Some(2)), (Goal::Nothing, None)]
                {
                    // A read that fails ends its run.
                    if cli.run(goal).await.is_err() {
                        cli.run(goal).await.expect(&place);
                    }
                    let object = cli.world.with(|world| world.object.clone());
                    assert_eq!(object.as_ref().map(|it| it.content), content, "{place}");
                    assert_eq!(cli.state.clone().and_then(|it| it.id), object.map(|it| it.id));
                }
                assert_eq!(cli.world.with(|world| world.made), 1, "{place}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_namesake_without_a_stamp_is_not_taken_outside_a_lost_reply() {
    for mishap in [Mishap::KilledAfter, Mishap::BareRival] {
        let mut cli = without_stamps(&[(0, mishap)], true);
        assert!(cli.run(Goal::Have(1)).await.is_err());
        let before = cli.world.with(|world| world.object.clone());
        let error = cli.run(Goal::Have(2)).await.unwrap_err();
        assert!(error.summary().contains("already exists"), "{error}");
        assert!(before.is_some() && cli.world.with(|world| world.object.clone()) == before);
    }
}
