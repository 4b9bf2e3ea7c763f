//! Hands a request to a sign-in, or through the token check to the API.

use parking_lot::Mutex;

use super::store::Store;
use super::{api, auth, phases, policies};
use crate::{Reply, Request};

pub async fn handle(store: &Mutex<Store>, request: &Request) -> Reply {
    let reply = answer(store, request);
    // A PATCH must take some time, or no other could overlap it.
    if request.method == "PATCH" && store.lock().settings.strict_policies {
        tokio::time::sleep(policies::PATCH_TIME).await;
    }
    reply
}

fn answer(store: &Mutex<Store>, request: &Request) -> Reply {
    let store = &mut *store.lock();
    match (&*request.method, &*request.path) {
        ("POST", "/csp/gateway/am/api/auth/api-tokens/authorize") => auth::cloud(store, request),
        ("GET", "/provider/pinniped/oauth2/authorize") => auth::authorize(store, request),
        ("POST", "/provider/pinniped/oauth2/token") => auth::token(store, request),
        _ => {
            phases::settle(store);
            let answer = auth::check(store, request).and_then(|()| api::answer(store, request));
            answer.map_or_else(|error| error.reply(), |body| Reply::json(200, &body))
        }
    }
}
