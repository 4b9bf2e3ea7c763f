//! Tokens that have a stamp for their id, so that those of a killed run can be found.

use interlock::ownership::Stamped;
use interlock::{Cx, Result, Stamp, bail};
use serde_json::Value;

use super::{Api, Entry, Holder};

fn stamped(holder: &Holder, entries: Vec<Entry>) -> impl Iterator<Item = Stamped> {
    let prefix = match holder {
        Holder::Role { project, role } => format!("{project}:{role}"),
        Holder::Account(account) => account.clone(),
    };
    entries.into_iter().filter_map(move |entry| {
        let id = format!("{prefix}:{}", entry.id);
        let lifetime = if entry.exp == 0 { ", which never expires" } else { "" };
        let description = format!("token of {holder}{lifetime}");
        Some(Stamped { stamp: Stamp::parse(&entry.id)?, id, description })
    })
}

impl Api {
    /// A failure here is none of the resource's, whose own calls will meet it too.
    pub async fn warn_of_leftovers(&self, cx: &Cx, holder: &Holder) {
        match self.cached_tokens(cx, holder).await {
            Ok(entries) => cx.warn_of_leftovers(stamped(holder, entries)),
            Err(error) => tracing::debug!("Cannot look for leftovers of {holder}: {error}"),
        }
    }

    /// The roles of every project that the login may read.
    pub async fn roles(&self, cx: &Cx) -> Result<Vec<Holder>> {
        let mut holders = Vec::new();
        for project in self.items(cx, "projects").await? {
            let name = text(&project["metadata"]["name"]);
            let roles = project["spec"]["roles"].as_array().into_iter().flatten();
            holders.extend(
                roles.map(|role| Holder::Role { project: name.clone(), role: text(&role["name"]) }),
            );
        }
        Ok(holders)
    }

    pub async fn accounts(&self, cx: &Cx) -> Result<Vec<Holder>> {
        let accounts = self.items(cx, "account").await?;
        Ok(accounts.iter().map(|account| Holder::Account(text(&account["name"]))).collect())
    }

    pub async fn token_ids(&self, cx: &Cx, holder: &Holder) -> Result<Vec<String>> {
        Ok(self.tokens(cx, holder).await?.into_iter().map(|entry| entry.id).collect())
    }

    pub async fn stamped_tokens(&self, cx: &Cx) -> Result<Vec<Stamped>> {
        let mut holders = self.roles(cx).await?;
        holders.extend(self.accounts(cx).await?);
        let mut tokens = Vec::new();
        for holder in &holders {
            tokens.extend(stamped(holder, self.tokens(cx, holder).await?));
        }
        Ok(tokens)
    }

    pub async fn revoke_stamped(&self, cx: &Cx, token: &Stamped) -> Result<()> {
        let holder = match token.id.split(':').collect::<Vec<_>>()[..] {
            [project, role, _] => Holder::Role { project: project.into(), role: role.into() },
            [account, _] => Holder::Account(account.into()),
            _ => bail!("{:?} is not the ID of a token", token.id),
        };
        match self.token(cx, &holder, &token.stamp.to_string()).await? {
            Some(entry) => self.revoke(cx, &holder, &entry).await,
            None => Ok(()),
        }
    }

    async fn items(&self, cx: &Cx, collection: &str) -> Result<Vec<Value>> {
        let list: Value = self.http.get(&["api", "v1", collection]).send(cx).await?.json()?;
        Ok(list["items"].as_array().cloned().unwrap_or_default())
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
