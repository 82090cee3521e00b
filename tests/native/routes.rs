//! The route table, and the OpenAPI file that is written from it.

use std::collections::BTreeSet;

use hookwait::edge::api::ROUTES;
use hookwait::edge::openapi;

use crate::generated::assert_current;

#[test]
fn the_openapi_file_is_current() {
    assert_current("docs/openapi.json", &format!("{:#}\n", openapi::document()));
}

#[test]
fn every_row_is_named_and_none_hides_another() {
    let (mut ids, mut places) = (BTreeSet::new(), BTreeSet::new());
    for route in ROUTES {
        let place = format!("{} {}", route.method, route.path);
        assert!(!route.operation_id.is_empty() && !route.summary.is_empty(), "{place} has no name");
        assert!(ids.insert(route.operation_id), "{place} has another row's id");
        assert!(places.insert(place.clone()), "{place} has two rows");
    }
}

#[test]
fn a_path_has_one_parameter_at_most_and_it_is_described() {
    for (path, item) in openapi::document()["paths"].as_object().unwrap() {
        let described = item["parameters"].as_array().map_or(0, Vec::len);
        assert_eq!(path.matches('{').count(), described, "{path}");
        assert!(described <= 1, "{path}: a handler is given only the first");
    }
}
