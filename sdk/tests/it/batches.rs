use std::future::{pending, ready};
use std::time::Duration;

use interlock::wait::Interruption;
use interlock::{Batches, Cx, Error};
use tokio::sync::Notify;
use tokio::task::yield_now;

const LIMIT: Duration = Duration::from_secs(60);

#[tokio::test]
async fn ctrl_c_drops_a_queued_request_but_not_a_taken_one() {
    let (batches, (cx, ctrl_c)) = (Batches::new(LIMIT), Cx::for_test());
    let (committing, finish) = (Notify::new(), Notify::new());
    let submit = |request: u32| {
        // The pause lets the second request join the first batch.
        let prepare = async {
            yield_now().await;
            yield_now().await;
            Ok(())
        };
        batches.submit(&cx, "key", request, prepare, async |(), requests: Vec<u32>, cx: Cx| {
            assert_eq!(requests, [1, 2]);
            committing.notify_one();
            cx.interruptible(finish.notified()).await?;
            Ok(requests.iter().map(|request| Ok(request * 10)).collect())
        })
    };
    let late = async {
        committing.notified().await;
        let (late, ()) = tokio::join!(submit(3), async { ctrl_c() });
        finish.notify_one();
        late
    };
    let (first, second, late) = tokio::join!(submit(1), submit(2), late);
    assert_eq!((first.unwrap(), second.unwrap()), (10, 20));
    assert_eq!(late.unwrap_err().find(), Some(&Interruption::Stopped));
}

#[tokio::test]
async fn a_leader_that_cannot_prepare_fails_alone() {
    let (batches, (cx, _)) = (Batches::new(LIMIT), Cx::for_test());
    let count = async |(), requests: Vec<u32>, _| Ok(vec![Ok(requests.len()); requests.len()]);
    let refused = async {
        yield_now().await;
        Err(Error::new("no lock"))
    };
    let (first, second) = tokio::join!(
        batches.submit(&cx, "key", 1, refused, count),
        batches.submit(&cx, "key", 2, ready(Ok(())), count),
    );
    assert_eq!((first.unwrap_err().summary(), second.unwrap()), ("no lock", 1));
}

#[tokio::test]
async fn a_wait_for_a_lock_ends_at_the_deadline_and_frees_its_place() {
    let (cx, _) = Cx::for_test();
    let held = cx.lock(("project", "a")).await.unwrap();
    let hurried = cx.with_timeout(Duration::from_millis(1));
    let refusal = hurried.lock_shared(("project", "a")).await.err().unwrap();
    assert_eq!(refusal.summary(), "Timed out after 1ms");
    assert!(hurried.interruptible(pending::<()>()).await.is_err());
    drop(held);
    assert!(hurried.uninterrupted(LIMIT).lock(("project", "a")).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn callers_that_come_back_one_by_one_share_a_commit() {
    let (batches, (cx, _)) = (Batches::new(LIMIT), Cx::for_test());
    let slow_commit = async |(), requests: Vec<u64>, _| {
        tokio::time::sleep(Duration::from_millis(10)).await;
        Ok(vec![Ok(requests.len()); requests.len()])
    };
    let caller = async |number: u64| {
        let mut sizes = Vec::new();
        for _ in 0..4 {
            tokio::time::sleep(Duration::from_millis(2 * number)).await;
            sizes.push(
                batches.submit(&cx, "key", number, ready(Ok(())), slow_commit).await.unwrap(),
            );
        }
        sizes
    };
    let (first, _, last) = tokio::join!(caller(1), caller(2), caller(3));
    // The first caller leaves one round early, and the others go on without it.
    assert_eq!((first, last), (vec![1, 3, 3, 3], vec![3, 3, 3, 2]));
}
