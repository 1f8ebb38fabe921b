//! The schemas of the tools' results, made from the reports' types. The file is committed, so the
//! programs carry no code to make it.

use rmcp::model::JsonObject;
use serde_json::Value;

pub fn named(name: &str) -> Option<JsonObject> {
    let mut all: Value = serde_json::from_str(include_str!("results.schema.json")).ok()?;
    match all[name].take() {
        Value::Object(schema) => Some(schema),
        _ => None,
    }
}

#[test]
fn generated_schemas_match_the_reports() {
    use crate::jobs::{pamyo, seance, time_of_death};
    use serde_json::json;

    fn line<T: schemars::JsonSchema>(name: &str) -> String {
        let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
        let mut schema = settings
            .into_generator()
            .into_root_schema_for::<T>()
            .to_value();
        schema["properties"]["schema"] = json!({ "const": 1 });
        format!("\"{name}\": {schema}")
    }
    let lines = [
        line::<pamyo::report::Answer>("answer"),
        line::<pamyo::review::Review>("review"),
        line::<seance::report::RepoRecord>("record"),
        line::<seance::search::GraveyardSearch>("search"),
        line::<time_of_death::Report>("case"),
    ];
    let current = format!("{{\n{}\n}}\n", lines.join(",\n"));
    crate::testing::assert_generated("src/front/mcp/results.schema.json", &current);
}
