//! Scripted failures.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;

use super::{Reply, Request, pattern};

/// What happens to a request in the place of its normal course.
#[derive(Clone, Debug)]
pub enum Fault {
    /// The service never sees the request, and this is the answer.
    Reply(Reply),
    /// The service never sees the request, and the connection closes.
    Disconnect,
    /// The service never sees the request, and no answer ever comes.
    Stall,
    /// The service does the work, and then the connection closes.
    LoseReply,
    /// The service does the work, but this is the answer, as when a proxy times out.
    ReplaceReply(Reply),
    /// The service does the work, and no answer ever comes.
    StallReply,
    /// Nothing goes wrong. Script it first, to aim a fault at a later request.
    Pass,
}

/// A fault in the script. It stays there when this is dropped.
#[derive(Clone, Debug)]
pub struct Scripted(Arc<Rule>);

#[derive(Debug)]
struct Rule {
    route: String,
    fault: Fault,
    count: usize,
    hits: AtomicUsize,
}

impl Scripted {
    /// How many requests have met the fault.
    pub fn hits(&self) -> usize {
        self.0.hits.load(SeqCst)
    }
}

type Chooser = Box<dyn FnMut(&Request) -> Fault + Send>;

#[derive(Default)]
pub struct Script {
    rules: Mutex<Vec<Arc<Rule>>>,
    otherwise: Mutex<Option<Chooser>>,
}

impl Script {
    pub fn add(&self, route: &str, count: usize, fault: Fault) -> Scripted {
        let rule = Arc::new(Rule { route: route.to_owned(), fault, count, hits: 0.into() });
        self.rules.lock().push(rule.clone());
        Scripted(rule)
    }

    pub fn otherwise(&self, choose: Chooser) {
        *self.otherwise.lock() = Some(choose);
    }

    pub fn clear(&self) {
        self.rules.lock().clear();
        *self.otherwise.lock() = None;
    }

    /// Uses up one turn of the first rule that has any left for `request`.
    pub fn next(&self, request: &Request) -> Fault {
        let rules = self.rules.lock();
        let mut live = rules.iter().filter(|rule| rule.hits.load(SeqCst) < rule.count);
        if let Some(rule) = live.find(|rule| pattern::matches(&rule.route, request)) {
            rule.hits.fetch_add(1, SeqCst);
            return rule.fault.clone();
        }
        self.otherwise.lock().as_mut().map_or(Fault::Pass, |choose| choose(request))
    }
}
