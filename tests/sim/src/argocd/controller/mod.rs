//! A small model of the two controllers and of Kubernetes' garbage collector.
//!
//! Each write puts its object in a queue. A little later the object gets one step of work, whose
//! own write queues it again. So a client can see every stage that it would see on a real server.

mod applications;
mod comparison;
mod operations;
mod sets;

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use super::replica::Cluster;
use super::resources::Kind;

const TICK: Duration = Duration::from_millis(5);

/// Works until the last replica is dropped.
pub fn spawn(cluster: &Arc<Cluster>) {
    let cluster: Weak<Cluster> = Arc::downgrade(cluster);
    thread::spawn(move || {
        while let Some(cluster) = cluster.upgrade() {
            work(&cluster);
            drop(cluster);
            thread::sleep(TICK);
        }
    });
}

fn work(cluster: &Cluster) {
    let delay = cluster.settings.lock().controller_delay;
    let mut objects = cluster.objects.lock();
    if objects.controllers == Controllers::Paused {
        return;
    }
    let due = objects.resources.queue.extract_if(.., |_, since| since.elapsed() >= delay);
    for (key, _) in Vec::from_iter(due) {
        // An object that has gone needs no work, and a refused write is tried after the next change.
        let _ = objects.resources.get(&key).and_then(|object| match key.kind {
            Kind::Application => applications::step(cluster, &mut objects, object),
            Kind::Set => sets::step(cluster, &mut objects, object),
        });
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Controllers {
    Running,
    Paused,
}
