//! The locks and the queue with their real mutex.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Waker};

use interlock_sync::Access::{Exclusive, Shared};
use interlock_sync::{BatchQueue, KeyedLocks, Turn};
use tokio::task::{JoinSet, yield_now};

fn poll<T>(future: Pin<&mut impl Future<Output = T>>) -> Option<T> {
    match future.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

#[test]
fn a_waiting_writer_goes_before_later_readers() {
    let locks = KeyedLocks::default();
    let first = poll(pin!(locks.lock("a", Shared))).unwrap();
    assert!(poll(pin!(locks.lock("a", Shared))).is_some());
    let (mut writer, mut reader) =
        (pin!(locks.lock("a", Exclusive)), pin!(locks.lock("a", Shared)));
    assert!(poll(writer.as_mut()).is_none());
    assert!(poll(reader.as_mut()).is_none());

    drop(first);
    assert!(poll(reader.as_mut()).is_none());
    drop(poll(writer).unwrap());
    assert!(poll(reader).is_some());
    assert_eq!(locks.keys_in_use(), 0);
}

#[test]
fn different_keys_never_wait() {
    let locks = KeyedLocks::default();
    let held: Vec<_> =
        (0..1000).map(|key| poll(pin!(locks.lock(key, Exclusive))).unwrap()).collect();
    assert_eq!(locks.keys_in_use(), 1000);
    drop(held);
    assert_eq!(locks.keys_in_use(), 0);
}

#[test]
fn a_key_named_twice_is_held_exclusively() {
    let locks = KeyedLocks::default();
    let _held = poll(pin!(locks.lock_all([("a", Exclusive), ("a", Shared)]))).unwrap();
    assert!(poll(pin!(locks.lock("a", Shared))).is_none());
}

#[test]
fn one_leader_takes_all_requests_of_its_key_in_order() {
    let queue = BatchQueue::default();
    let tickets = [("a", 1), ("b", 2), ("a", 3), ("a", 4)].map(|(key, n)| queue.enqueue(key, n));
    assert!(tickets[3].withdraw());
    let Some(Turn::Lead(leader)) = poll(pin!(tickets[2].turn())) else { panic!("nobody leads") };
    let (requests, taken) = leader.take();
    assert_eq!(requests, [1, 3]);
    assert!(!tickets[0].withdraw());
    assert!(matches!(poll(pin!(tickets[1].turn())), Some(Turn::Lead(_))));
    taken.answer(["one", "three"]);
    assert!(matches!(poll(pin!(tickets[0].turn())), Some(Turn::Served("one"))));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 8)]
async fn no_update_is_lost_across_threads() {
    let shared = Arc::new((KeyedLocks::default(), [const { AtomicUsize::new(0) }; 4]));
    let mut tasks = JoinSet::new();
    for task in 0..4000 {
        let shared = Arc::clone(&shared);
        tasks.spawn(async move {
            let keys = [task % 4, (task + 1) % 4];
            let _held = shared.0.lock_all(keys.map(|key| (key, Exclusive))).await;
            for key in keys {
                let seen = shared.1[key].load(SeqCst);
                yield_now().await;
                shared.1[key].store(seen + 1, SeqCst);
            }
        });
    }
    tasks.join_all().await;
    assert_eq!(shared.1.each_ref().map(|count| count.load(SeqCst)), [2000; 4]);
    assert_eq!(shared.0.keys_in_use(), 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 8)]
async fn every_caller_gets_its_own_answer_across_threads() {
    let queue = Arc::new(BatchQueue::default());
    let mut tasks = JoinSet::new();
    for request in 0..4000 {
        let queue = Arc::clone(&queue);
        tasks.spawn(async move {
            let ticket = queue.enqueue(request % 3, request);
            let answer = match ticket.turn().await {
                Turn::Served(answer) => Some(answer),
                Turn::Lost => None,
                Turn::Lead(leader) => {
                    let (requests, taken) = leader.take();
                    yield_now().await;
                    taken.answer(requests.iter().map(|request| request * 2));
                    ticket.answer()
                }
            };
            assert_eq!(answer, Some(request * 2));
        });
    }
    tasks.join_all().await;
    assert!(queue.is_idle());
}
