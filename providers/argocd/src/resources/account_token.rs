//! `argocd_account_token`.

use interlock::{
    Config, Cx, Error, Identified, Listed, Model, NoFilter, Plan, Resource, Result, Results,
};
use interlock_http::jwt::Claims;

use super::renewal::{Token, keep_unrevoked, revoke_superseded};
use crate::ArgoCd;
use crate::api::{self, Api, Holder, check_name};

/// An API token of a local account. State holds the token in clear. Changing the account's
/// password voids its tokens, and the next apply renews them.
#[derive(Model)]
pub struct AccountToken {
    /// The account, which needs the `apiKey` capability. When omitted, the one that the provider
    /// signs in as.
    #[tf(replace, check = check_account)]
    account: Option<String>,
    #[tf(flatten)]
    token: Token,
}

fn check_account(name: &str) -> Result<()> {
    if name.is_empty() { Ok(()) } else { check_name(name) }
}

fn annotate_error(error: Error) -> Error {
    let message = api::message(&error);
    if message.contains("apiKey capability") {
        error
            .hint("Add `apiKey` to the account's entry in the argocd-cm ConfigMap.")
            .at(AccountToken::ATTR.account)
    } else if message.contains("does not exist") {
        error.at(AccountToken::ATTR.account)
    } else {
        error
    }
}

impl AccountToken {
    /// A token names its own account, so it is found even if the provider now signs in as another.
    fn known_account(&self) -> Option<String> {
        let named = self.account.clone().filter(|name| !name.is_empty());
        named.or_else(|| {
            let subject = Claims::of(self.token.jwt.known()?).ok()?.sub;
            subject.strip_suffix(":apiKey").map(str::to_owned)
        })
    }

    async fn holder(&self, api: &Api, cx: &Cx) -> Result<Holder> {
        Ok(Holder::Account(match self.known_account() {
            Some(account) => account,
            None => api.own_account(cx).await?,
        }))
    }
}

impl Resource for AccountToken {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_account_token";
    const LEGACY: bool = true;

    fn validate(config: &Config<Self>, _cx: &Cx) -> Result<()> {
        Token::validate(&config.part())
    }

    async fn plan(plan: &mut Plan<Self>, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        argo.check_server()?;
        plan.with_part(|token| Token::plan(token, cx))
    }

    async fn create(mut self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let api = &argo.api(cx).await?;
        let holder = self.holder(api, cx).await?;
        let minted = self.token.mint(api, &holder, "", cx).await;
        minted.map_err(|error| keep_unrevoked(&self, annotate_error(error), cx))?;
        Ok(self)
    }

    async fn read(mut self, argo: &ArgoCd, cx: &Cx) -> Result<Option<Self>> {
        let api = &argo.api(cx).await?;
        let holder = self.holder(api, cx).await?;
        if !self.token.refresh(api, &holder, cx).await? {
            return Ok(None);
        }
        self.token.check_accepted(api, &holder, cx).await;
        Ok(Some(self))
    }

    async fn update(mut self, prior: Self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let api = &argo.api(cx).await?;
        let holder = prior.holder(api, cx).await?;
        self.token.renew(prior.token, api, &holder, "", cx).await.map_err(annotate_error)?;
        cx.checkpoint(&self);
        revoke_superseded(api, &holder, cx).await?;
        Ok(self)
    }

    async fn delete(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        let api = &argo.api(cx).await?;
        let holder = self.holder(api, cx).await?;
        self.token.revoke(api, &holder, cx).await
    }
}

#[derive(Model)]
pub struct Identity {
    /// The account.
    #[tf(check = check_name)]
    account: String,
    /// The token's id. A renewal changes it.
    id: String,
}

impl Identified for AccountToken {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{account}:{id...}"];

    fn identity(&self) -> Option<Identity> {
        Some(Identity { account: self.known_account()?, id: self.token.id.known()?.clone() })
    }

    async fn locate(Identity { account, id }: Identity, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let holder = Holder::Account(account.clone());
        let token = Token::import(&*argo.api(cx).await?, &holder, &id, cx).await?;
        Ok(Self { account: Some(account), token })
    }
}

impl Listed for AccountToken {
    type Filter = NoFilter;

    async fn list(_: NoFilter, argo: &ArgoCd, results: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        let api = argo.api(cx).await?;
        for holder in api.accounts(cx).await? {
            let Holder::Account(account) = &holder else { continue };
            let ids = api.token_ids(cx, &holder).await?;
            let page =
                ids.into_iter().map(|id| Identity { account: account.clone(), id }).collect();
            results.extend(page).await?;
        }
        Ok(())
    }
}
