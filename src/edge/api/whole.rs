//! Showing a partitioned endpoint as one: the first partition's answer, with the sums of them all.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::value::to_raw_value;

use crate::base::codec::RawJson;
use crate::base::error::{Code, Error, Result};
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, pooled, relay};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{PartitionStats, Problem, Stats};
use crate::model::messages::directory::EndpointFilter;
use crate::model::messages::endpoint::Command;
use crate::model::partition::Partitioning;

/// An object's fields, each as it was written.
type Fields = BTreeMap<String, RawJson>;

/// What is summed of each partition's row of the overview.
#[derive(Deserialize)]
struct Figures {
    stats: Stats,
    problems: BTreeSet<Problem>,
}

#[derive(Deserialize)]
struct Described {
    partition: Option<Partitioning>,
}

/// The endpoint that its first object has `described`.
pub async fn endpoint(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    first: &Addressee,
    described: Vec<u8>,
) -> Result<Vec<u8>> {
    let Described { partition: Some(partitioning) } = serde_json::from_slice(&described)? else {
        return Ok(described);
    };
    let Figures { stats, .. } = figures(cx, first, partitioning.last()).await?;
    Ok(serde_json::to_vec(&with_counts(&described, &stats)?)?)
}

/// The same for its row of the overview. `None` if it turns out not to pass `filter`.
pub async fn row(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    first: &Addressee,
    row: Vec<u8>,
    filter: &EndpointFilter,
) -> Result<Option<Vec<u8>>> {
    #[derive(Deserialize)]
    struct Row {
        endpoint: RawJson,
    }

    let Row { endpoint } = serde_json::from_slice(&row)?;
    let Described { partition: Some(partitioning) } = serde_json::from_str(endpoint.get())? else {
        return Ok(Some(row));
    };
    let Figures { stats, problems } = figures(cx, first, partitioning.last()).await?;
    if filter.is_in_trouble && problems.is_empty() {
        return Ok(None);
    }
    let row = Fields::from([
        ("endpoint".into(), to_raw_value(&with_counts(endpoint.get().as_bytes(), &stats)?)?),
        ("stats".into(), to_raw_value(&stats)?),
        ("problems".into(), to_raw_value(&problems)?),
    ]);
    Ok(Some(serde_json::to_vec(&row)?))
}

/// The endpoint's stats.
pub async fn stats(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    first: &Addressee,
) -> Result<Vec<u8>> {
    match relay(cx, first, Command::Stats).await {
        Err(Error { partitions: Some(partitions), .. }) => {
            Ok(serde_json::to_vec(&figures(cx, first, partitions.last).await?.stats)?)
        }
        answer => answer,
    }
}

fn with_counts(described: &[u8], stats: &Stats) -> Result<Fields> {
    let mut fields: Fields = serde_json::from_slice(described)?;
    fields.insert("liveWaiters".into(), to_raw_value(&stats.live_waiters)?);
    fields.insert("refusingSince".into(), to_raw_value(&stats.refusing_since)?);
    Ok(fields)
}

/// One partition that cannot answer fails them all: a partial sum would mislead.
async fn figures(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    first: &Addressee,
    last: u8,
) -> Result<Figures> {
    let asked = (0..=last).map(async |partition| {
        let row = Command::OverviewRow(EndpointFilter::default());
        match ask::<Option<Figures>>(cx, &first.partition(partition), row).await {
            // Its creation is still on its way there.
            Err(error) if error.code == Code::WebhookEndpointNotFound => Ok(None),
            answer => answer,
        }
    });
    let (mut sum, mut rows) = (None::<Figures>, Vec::new());
    for (partition, answer) in (0..=last).zip(pooled(asked).await) {
        let Some(Figures { stats, problems }) = answer? else {
            rows.push(PartitionStats { partition, ..PartitionStats::default() });
            continue;
        };
        rows.push(stats.as_partition(partition));
        match &mut sum {
            Some(sum) => {
                sum.stats.add(stats);
                sum.problems.extend(problems);
            }
            None => sum = Some(Figures { stats, problems }),
        }
    }
    let mut sum = sum.ok_or_else(Error::endpoint_not_found)?;
    sum.stats.partitions = Some(rows);
    Ok(sum)
}
