//! Which transactions had ended at one moment. Two of these tell whether anyone has written since,
//! without a look at the table.

use interlock::Cx;
use tokio_postgres::Client;

use super::session::{Attempt, SILENCE, ask};

/// A standby's snapshot does not list the transactions that are still open.
const CURRENT: &str = "SELECT txid_current_snapshot()::text WHERE NOT pg_is_in_recovery()";

pub struct Snapshot {
    /// No transaction from this one on had ended.
    next: u64,
    /// The earlier ones that had not ended.
    open: Vec<u64>,
}

impl Snapshot {
    pub async fn take(client: &Client, cx: &Cx) -> Attempt<Option<Self>> {
        let rows = ask(cx, SILENCE, client.query_typed(CURRENT, &[])).await?;
        Ok(rows.first().and_then(|row| Self::parse(row.try_get(0).ok()?)))
    }

    /// The text is `oldest:next:open,open`.
    fn parse(text: &str) -> Option<Self> {
        let (next, open) = text.split_once(':')?.1.split_once(':')?;
        let open = open.split_terminator(',').map(|id| id.parse().ok()).collect::<Option<_>>()?;
        Some(Self { next: next.parse().ok()?, open })
    }

    /// Whether any transaction but `own` has ended since `earlier`. `own` has 32 bits, as in a row.
    pub fn shows_others_since(&self, earlier: &Self, own: Option<i64>) -> bool {
        let mut unfinished = earlier.open.iter().copied().chain(earlier.next..self.next);
        self.next < earlier.next
            || unfinished.any(|id| !self.open.contains(&id) && own != Some(i64::from(id as u32)))
    }
}

#[test]
fn only_the_end_of_anothers_transaction_counts() {
    for (earlier, later, own, expected) in [
        ("5:5:", "5:5:", None, false),
        ("5:5:", "6:6:", Some(5), false),
        ("5:5:", "6:6:", None, true),
        ("5:5:", "7:7:", Some(5), true),
        ("5:5:", "5:7:5", Some(6), false),
        ("5:7:5", "5:8:5", Some(7), false),
        ("5:7:5", "8:8:", Some(7), true),
        ("4294967301:4294967301:", "4294967302:4294967302:", Some(5), false),
    ] {
        let [earlier, later] = [earlier, later].map(|text| Snapshot::parse(text).unwrap());
        assert_eq!(later.shows_others_since(&earlier, own), expected);
    }
}
