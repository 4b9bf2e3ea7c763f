//! The locks and the queue under shuttle, which owns the scheduler and reports deadlocks.
#![allow(clippy::disallowed_types)]

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use shuttle::future::block_on;
use shuttle::scheduler::{DfsScheduler, PctScheduler, RandomScheduler};
use shuttle::sync::atomic::{AtomicI32, Ordering::SeqCst};
use shuttle::{Runner, thread};

use crate::Access::{Exclusive, Shared};
use crate::{Access, BatchQueue, KeyedLocks, Ticket, Turn};

/// shuttle's mutex with parking_lot's signature.
pub struct Mutex<T>(shuttle::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> shuttle::sync::MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }
}

fn explore(scenario: fn()) {
    Runner::new(RandomScheduler::new_from_seed(1, 1000), Default::default()).run(scenario);
    Runner::new(PctScheduler::new_from_seed(2, 3, 1000), Default::default()).run(scenario);
}

/// Runs `task(shared, 0..count)` on a thread each, and returns `shared` when all are done.
fn race<S: Send + Sync + 'static>(shared: S, count: usize, task: fn(&S, usize)) -> Arc<S> {
    let shared = Arc::new(shared);
    let spawn = |index| {
        let shared = Arc::clone(&shared);
        thread::spawn(move || task(&shared, index))
    };
    (0..count).map(spawn).collect::<Vec<_>>().into_iter().for_each(|t| t.join().unwrap());
    shared
}

/// Polls once, lets others run, then drops the future.
fn cancel<F: Future>(future: F) -> Poll<F::Output> {
    let mut future = pin!(future);
    let output = block_on(poll_fn(|context| Poll::Ready(future.as_mut().poll(context))));
    thread::yield_now();
    output
}

#[derive(Default)]
struct Room {
    locks: KeyedLocks<u8>,
    occupancy: AtomicI32,
}

impl Room {
    fn visit(&self, keys: &[(u8, Access)], access: Access) {
        let _held = block_on(self.locks.lock_all(keys.iter().copied()));
        let weight = if access == Exclusive { 100 } else { 1 };
        let before = self.occupancy.fetch_add(weight, SeqCst);
        assert!(before == 0 || before + weight < 100, "a writer had company");
        self.occupancy.fetch_sub(weight, SeqCst);
    }
}

#[test]
fn every_interleaving_of_a_reader_and_a_writer_excludes() {
    Runner::new(DfsScheduler::new(None, false), Default::default()).run(|| {
        let room = race(Room::default(), 2, |room, index| {
            let access = [Shared, Exclusive][index];
            room.visit(&[(0, access)], access);
        });
        assert_eq!(room.locks.keys_in_use(), 0);
    });
}

#[test]
fn cancelled_waiters_strand_nobody() {
    explore(|| {
        let room = race(Room::default(), 6, |room, index| {
            let access = [Shared, Exclusive][index % 2];
            match index {
                0..4 => room.visit(&[(0, access)], access),
                _ => drop(cancel(room.locks.lock_all([(0, access), (1, Exclusive)]))),
            }
        });
        assert_eq!(room.locks.keys_in_use(), 0);
    });
}

#[test]
fn keys_in_any_order_do_not_deadlock() {
    explore(|| {
        race(Room::default(), 3, |room, index| {
            let keys = [[0, 1, 1], [2, 1, 2], [2, 0, 0]][index].map(|key| (key, Exclusive));
            room.visit(&keys, Exclusive);
        });
    });
}

#[derive(Default)]
struct Desk {
    queue: BatchQueue<u8, usize, usize>,
    served: [AtomicI32; 5],
}

impl Desk {
    fn wait(&self, ticket: &Ticket<u8, usize, usize>) -> Option<usize> {
        match block_on(ticket.turn()) {
            Turn::Served(answer) => Some(answer),
            Turn::Lost => None,
            Turn::Lead(leader) => {
                let (requests, taken) = leader.take();
                for &request in &requests {
                    self.served[request].fetch_add(1, SeqCst);
                }
                taken.answer(requests.iter().map(|request| request + 10));
                ticket.answer()
            }
        }
    }
}

#[test]
fn a_request_is_served_once_unless_it_was_withdrawn() {
    explore(|| {
        let desk = race(Desk::default(), 5, |desk, index| {
            let ticket = desk.queue.enqueue(0, index);
            let gives_up = index >= 3;
            if gives_up && let Poll::Ready(Turn::Served(answer)) = cancel(ticket.turn()) {
                return assert_eq!(answer, index + 10);
            }
            let withdrawn = gives_up && ticket.withdraw();
            assert_eq!(desk.wait(&ticket), (!withdrawn).then_some(index + 10));
            assert_eq!(desk.served[index].load(SeqCst), i32::from(!withdrawn));
        });
        assert!(desk.queue.is_idle());
    });
}

#[test]
fn a_leader_that_dies_leaves_nobody_waiting() {
    explore(|| {
        let desk = race(Desk::default(), 4, |desk, index| {
            let ticket = desk.queue.enqueue(0, index);
            if index > 0 {
                let answered = desk.wait(&ticket).is_some();
                assert_eq!(desk.served[index].load(SeqCst), i32::from(answered));
            } else if let Turn::Lead(leader) = block_on(ticket.turn()) {
                drop(leader.take());
            }
        });
        assert!(desk.queue.is_idle());
    });
}
