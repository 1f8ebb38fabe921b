//! What a page must know before it draws anything, in the console and in the room.

use serde::{Deserialize, Serialize};

use crate::outside::model::{ModelStatus, Speaker};

#[derive(Deserialize)]
pub struct SessionQuery {
    /// False leaves out who speaks, and so never waits for a model's server.
    model: Option<bool>,
}

impl SessionQuery {
    pub fn wants_model(&self) -> bool {
        self.model != Some(false)
    }
}

#[derive(Serialize, Default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Session {
    pub suggestions: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folders: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier_folders: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub room: Option<RoomOffer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<Speaker>,
    /// Null under `--no-model`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Option<ModelStatus>>,
}

/// What a public room will clone.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RoomOffer {
    pub hosts: Vec<String>,
    pub megabytes: u64,
}
