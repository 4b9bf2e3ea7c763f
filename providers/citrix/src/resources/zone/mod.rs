//! Zones. On-premises they are created and deleted. In the cloud Citrix does both for each resource
//! location, so a resource only manages the settings of a zone that exists.

mod current;
mod daas;

use std::time::Duration;

use interlock::{Catalog, Cx, Error, Listed, Result, Results, Warning};
use serde_json::json;

use super::member::{Member, RemoteMember};
use super::{Body, Identity, creation};
use crate::Citrix;
use crate::api::{Api, Collection, LiveObject};

const ZONES: Collection = Collection::Zones;
const DESCRIPTION: &str = "Description";
/// How long Citrix may take to make the zone of a new resource location.
const NEW_ZONE_LIMIT: Duration = Duration::from_secs(8 * 60);

pub fn register(catalog: &mut Catalog<Citrix>) {
    catalog.listed::<current::Zone>().listed::<daas::DaasZone>();
}

/// The members of `live` in the shape of a model.
fn reply(live: &LiveObject) -> Body {
    let mut reply = Body::new();
    reply.insert(DESCRIPTION.to_owned(), json!(live.text(DESCRIPTION)));
    reply.insert("ResourceLocationId".to_owned(), json!(live.location_id()));
    reply
}

async fn create_on_premises<Z: Member>(zone: &Z, api: &Api, cx: &Cx) -> Result<Z> {
    match cx.create_once(&RemoteMember::new(api, zone)).await {
        Ok(created) => Ok(zone.completed(&created.live)),
        Err(error) => Err(creation::with_taint_hint(error, cx)),
    }
}

async fn delete<Z: Member>(zone: &Z, api: &Api, cx: &Cx) -> Result<()> {
    if api.is_cloud() {
        return Ok(());
    }
    cx.delete_held(&RemoteMember::new(api, zone)).await.map_err(|error: Error| {
        error.hint(
            "A zone cannot be deleted while it holds connections, catalogs, controllers, \
             applications or users.",
        )
    })
}

fn warn_if_it_stays(citrix: &Citrix, cx: &Cx) {
    if citrix.is_cloud() {
        cx.warn(Warning::new("The zone will only be removed from state").hint(
            "Citrix Cloud deletes a zone some time after its resource location has been deleted.",
        ));
    }
}

async fn list<Z>(citrix: &Citrix, found: &Results<'_, Z>, cx: &Cx) -> Result<()>
where
    Z: Listed<Identity = Identity>,
{
    let zones = citrix.api()?.members(cx, ZONES).await?;
    found.extend(zones.into_iter().map(|zone| Identity { id: zone.id }).collect()).await
}
