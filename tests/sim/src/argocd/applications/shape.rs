//! The fields of an application.

use crate::argocd::shape::Shape::{
    self, Flag, Integer, Kept, List, MapOf, Object, Opaque, Pointer, Text,
};
use crate::argocd::shape::{ANY, METADATA, REQUIRED, TEXT_MAP, TEXTS};

const PAIRS: Shape = List(&Object(&[("name", REQUIRED), ("value", REQUIRED)]));

const HELM: Shape = Object(&[
    ("valueFiles", TEXTS),
    ("parameters", List(&Object(&[("name", Text), ("value", Text), ("forceString", Flag)]))),
    ("releaseName", Text),
    ("values", Text),
    ("fileParameters", List(&Object(&[("name", Text), ("path", Text)]))),
    ("version", Text),
    ("passCredentials", Flag),
    ("ignoreMissingValueFiles", Flag),
    ("skipCrds", Flag),
    ("valuesObject", ANY),
    ("namespace", Text),
    ("kubeVersion", Text),
    ("apiVersions", TEXTS),
    ("skipTests", Flag),
    ("skipSchemaValidation", Flag),
]);

const TARGET: Shape = Object(&[
    ("group", Text),
    ("version", Text),
    ("kind", Text),
    ("name", Text),
    ("namespace", Text),
    ("annotationSelector", Text),
    ("labelSelector", Text),
]);

const PATCH: Shape = Object(&[
    ("path", Text),
    ("patch", Text),
    ("target", Pointer(&TARGET)),
    ("options", MapOf(&Flag)),
]);

const KUSTOMIZE: Shape = Object(&[
    ("namePrefix", Text),
    ("nameSuffix", Text),
    ("images", TEXTS),
    ("commonLabels", TEXT_MAP),
    ("version", Text),
    ("commonAnnotations", TEXT_MAP),
    ("forceCommonLabels", Flag),
    ("forceCommonAnnotations", Flag),
    ("namespace", Text),
    ("commonAnnotationsEnvsubst", Flag),
    ("replicas", List(&Object(&[("name", REQUIRED), ("count", Kept(&Opaque))]))),
    ("patches", List(&PATCH)),
    ("components", TEXTS),
    ("ignoreMissingComponents", Flag),
    ("labelWithoutSelector", Flag),
    ("kubeVersion", Text),
    ("apiVersions", TEXTS),
    ("labelIncludeTemplates", Flag),
]);

const VARIABLES: Shape = List(&Object(&[("name", REQUIRED), ("value", REQUIRED), ("code", Flag)]));
const JSONNET: Shape = Object(&[("extVars", VARIABLES), ("tlas", VARIABLES), ("libs", TEXTS)]);
const DIRECTORY: Shape =
    Object(&[("recurse", Flag), ("jsonnet", JSONNET), ("exclude", Text), ("include", Text)]);

const PARAMETER: Shape = Object(&[
    ("name", Text),
    ("string", Pointer(&Text)),
    ("map", Pointer(&TEXT_MAP)),
    ("array", Pointer(&TEXTS)),
]);
const PLUGIN: Shape = Object(&[("name", Text), ("env", PAIRS), ("parameters", List(&PARAMETER))]);

const SOURCE: Shape = Object(&[
    ("repoURL", REQUIRED),
    ("path", Text),
    ("targetRevision", Text),
    ("helm", Pointer(&HELM)),
    ("kustomize", Pointer(&KUSTOMIZE)),
    ("directory", Pointer(&DIRECTORY)),
    ("plugin", Pointer(&PLUGIN)),
    ("chart", Text),
    ("ref", Text),
    ("name", Text),
]);

const DRY_SOURCE: Shape = Object(&[
    ("repoURL", REQUIRED),
    ("targetRevision", REQUIRED),
    ("path", REQUIRED),
    ("helm", Pointer(&HELM)),
    ("kustomize", Pointer(&KUSTOMIZE)),
    ("directory", Pointer(&DIRECTORY)),
    ("plugin", Pointer(&PLUGIN)),
]);

const HYDRATOR: Shape = Object(&[
    ("drySource", Kept(&DRY_SOURCE)),
    ("syncSource", Kept(&Object(&[("targetBranch", REQUIRED), ("path", REQUIRED)]))),
    ("hydrateTo", Pointer(&Object(&[("targetBranch", REQUIRED)]))),
]);

const DESTINATION: Shape = Object(&[("server", Text), ("namespace", Text), ("name", Text)]);

const AUTOMATED: Shape = Object(&[
    ("prune", Pointer(&Flag)),
    ("selfHeal", Pointer(&Flag)),
    ("allowEmpty", Pointer(&Flag)),
    ("enabled", Pointer(&Flag)),
]);

const BACKOFF: Shape =
    Object(&[("duration", Text), ("factor", Pointer(&Integer)), ("maxDuration", Text)]);
const RETRY: Shape =
    Object(&[("limit", Integer), ("backoff", Pointer(&BACKOFF)), ("refresh", Flag)]);

const SYNC_POLICY: Shape = Object(&[
    ("automated", Pointer(&AUTOMATED)),
    ("syncOptions", TEXTS),
    ("retry", Pointer(&RETRY)),
    (
        "managedNamespaceMetadata",
        Pointer(&Object(&[("labels", TEXT_MAP), ("annotations", TEXT_MAP)])),
    ),
]);

const IGNORED: Shape = List(&Object(&[
    ("group", Text),
    ("kind", REQUIRED),
    ("name", Text),
    ("namespace", Text),
    ("jsonPointers", TEXTS),
    ("jqPathExpressions", TEXTS),
    ("managedFieldsManagers", TEXTS),
]));

pub const SPEC: Shape = Object(&[
    ("source", Pointer(&SOURCE)),
    ("destination", Kept(&DESTINATION)),
    ("project", REQUIRED),
    ("syncPolicy", Pointer(&SYNC_POLICY)),
    ("ignoreDifferences", IGNORED),
    ("info", PAIRS),
    ("revisionHistoryLimit", Pointer(&Integer)),
    ("sources", List(&SOURCE)),
    ("sourceHydrator", Pointer(&HYDRATOR)),
]);

/// The part of a spec that a comparison depends on.
pub const COMPARED: Shape = Object(&[
    ("source", Kept(&SOURCE)),
    ("destination", Kept(&DESTINATION)),
    ("sources", List(&SOURCE)),
    ("ignoreDifferences", IGNORED),
]);

const SYNC: Shape = Object(&[
    ("revision", Text),
    ("prune", Flag),
    ("dryRun", Flag),
    ("syncStrategy", ANY),
    ("source", Pointer(&SOURCE)),
    ("syncOptions", TEXTS),
    ("sources", List(&SOURCE)),
    ("revisions", TEXTS),
]);

const INITIATOR: Shape = Object(&[("username", Text), ("automated", Flag)]);
const OPERATION: Shape = Object(&[
    ("sync", Pointer(&SYNC)),
    ("initiatedBy", Kept(&INITIATOR)),
    ("info", PAIRS),
    ("retry", Kept(&RETRY)),
]);

const SYNC_RESULT: Shape = Object(&[
    ("resources", List(&Opaque)),
    ("revision", REQUIRED),
    ("source", Kept(&SOURCE)),
    ("sources", List(&SOURCE)),
    ("revisions", TEXTS),
    ("managedNamespaceMetadata", ANY),
]);

const OPERATION_STATE: Shape = Object(&[
    ("operation", Kept(&OPERATION)),
    ("phase", REQUIRED),
    ("message", Text),
    ("syncResult", Pointer(&SYNC_RESULT)),
    ("startedAt", Text),
    ("finishedAt", Text),
    ("retryCount", Integer),
]);

const SYNC_STATUS: Shape = Object(&[
    ("status", REQUIRED),
    ("comparedTo", Kept(&COMPARED)),
    ("revision", Text),
    ("revisions", TEXTS),
]);

const DEPLOYMENT: Shape = Object(&[
    ("revision", Text),
    ("deployedAt", Text),
    ("id", Kept(&Integer)),
    ("source", Kept(&SOURCE)),
    ("deployStartedAt", Text),
    ("sources", List(&SOURCE)),
    ("revisions", TEXTS),
    ("initiatedBy", Kept(&INITIATOR)),
]);

const STATUS: Shape = Object(&[
    ("resources", List(&Opaque)),
    ("sync", Kept(&SYNC_STATUS)),
    ("health", Kept(&TEXT_MAP)),
    ("history", List(&DEPLOYMENT)),
    ("conditions", List(&Opaque)),
    ("reconciledAt", Text),
    ("operationState", Pointer(&OPERATION_STATE)),
    ("sourceType", Text),
    ("summary", Kept(&MapOf(&Opaque))),
    ("resourceHealthSource", Text),
    ("sourceTypes", TEXTS),
    ("controllerNamespace", Text),
    ("sourceHydrator", Kept(&MapOf(&Opaque))),
]);

pub const APPLICATION: Shape = Object(&[
    ("metadata", Kept(&METADATA)),
    ("spec", Kept(&SPEC)),
    ("status", Kept(&STATUS)),
    ("operation", Pointer(&OPERATION)),
]);

pub const PATCH_REQUEST: Shape =
    Object(&[("patch", Text), ("patchType", Text), ("appNamespace", Text), ("project", Text)]);

pub const SYNC_REQUEST: Shape = Object(&[
    ("appNamespace", Text),
    ("project", Text),
    ("prune", Flag),
    ("dryRun", Flag),
    ("strategy", ANY),
    ("infos", PAIRS),
    ("retryStrategy", Pointer(&RETRY)),
    ("syncOptions", Pointer(&Object(&[("items", TEXTS)]))),
]);
