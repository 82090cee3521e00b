//! Earlier events: a create takes exactly the stored match that it asks for, and is told if a
//! match may have been lost.

use super::deliveries::{Delivery, Origin};
use super::{Model, Name, Outcome, date_in, is_refused, refuse};
use crate::simulator::op::{Reach, Wait};
use crate::simulator::plan::DAY;

/// A search that took more than a turn. Its window is measured from when it began.
pub struct LongSearch {
    name: Name,
    label: usize,
    key: Option<usize>,
    began_at: i64,
}

/// The deliveries that are taken, of which only a stream has more than one, or the refusal.
type Found = Result<Vec<usize>, String>;

impl Model {
    pub(super) fn note_long_search(&mut self, name: Name, label: usize, began_at: i64) {
        assert!(began_at <= self.now(name), "#{label} says that its search has yet to begin");
        self.platform.note("lookback takes several turns");
        let key = self.exchanges.op(label).and_then(|op| op.wait()?.key);
        self.long_searches.push(LongSearch { name, label, key, began_at });
    }

    pub(super) fn look_back(
        &self,
        name: Name,
        label: usize,
        wait: &Wait,
        actual: &Outcome,
    ) -> Found {
        let Some(reach) = wait.reach else { return Ok(Vec::new()) };
        let site = self.site(name);
        let told = actual.as_ref().map(|_| site.taken_by(site.newest_row("waiters")));
        let is_told = |found: &Found| {
            let id = |it: &usize| self.deliveries[*it].id.as_str().to_owned();
            found.as_ref().map(|it| it.iter().map(id).collect()) == told
        };
        // A repeat with the same key takes over the search.
        let is_its = |it: &&LongSearch| {
            it.name == name && (it.label == label || (it.key.is_some() && it.key == wait.key))
        };
        let search = |began_at| self.search(name, wait, reach, began_at, actual);
        let earlier = self.long_searches.iter().filter(is_its).map(|it| search(it.began_at));
        let found = earlier.into_iter().find(is_told).unwrap_or_else(|| search(self.now(name)));
        assert!(actual.is_err() || is_told(&found), "{wait:?}\nfinds {found:?}, but took {told:?}");
        found
    }

    fn search(
        &self,
        name: Name,
        wait: &Wait,
        reach: Reach,
        began_at: i64,
        actual: &Outcome,
    ) -> Found {
        let is_arrival = |it: &Delivery| {
            it.origin == Origin::EndpointUrl && self.is_current(name, &it.endpoint_url)
        };
        let (first, since) = match reach {
            Reach::Back(ms) => (0, began_at - ms),
            Reach::After(id) => self.after(name, self.delivery_by_id(id), began_at, actual)?,
        };
        let arrivals = self.deliveries.iter().enumerate().filter(|(_, it)| is_arrival(it));
        let mut recent = arrivals.clone().filter(|(_, it)| it.at >= since);
        if is_refused(actual, "invalid_request")
            && recent.any(|(_, it)| it.gone.is_some_and(|gone| gone.may_be_for_age))
        {
            self.platform.note("lookback past retention");
            return refuse("invalid_request");
        }
        let searched_since = date_in(actual, "searchedSince");
        assert!(searched_since.is_none() || self.has_been_short(name), "{name} lost nothing");
        self.note_if(searched_since.is_some(), "lookback is told of a gap");

        let is_match = |(index, it): &(usize, &Delivery)| {
            *index >= first && it.at >= since.max(began_at - DAY) && wait.condition.takes(&it.event)
        };
        let mut matches: Vec<_> = arrivals.filter(is_match).collect();
        if wait.picks_latest {
            matches.reverse();
        }
        let has_choice = matches.len() > 1;
        let mut taken = Vec::new();
        for (index, delivery) in matches {
            match delivery.gone {
                None => {
                    self.note_if(has_choice && wait.picks_latest, "latest match picked");
                    self.note_if(first > 0, "resumed by after");
                    taken.push(index);
                    self.note_if(taken.len() > 1, "stream begins with several stored events");
                    if wait.ends_with(taken.len(), &delivery.event) {
                        break;
                    }
                }
                Some(gone) if gone.is_erased() => self.platform.note("lookback passes an erasure"),
                Some(gone) if gone.may_be_for_room && is_refused(actual, "result_expired") => {
                    self.platform.note("lookback's event was dropped");
                    return refuse("result_expired");
                }
                // A create that is refused for another reason says nothing of its search.
                Some(_) if actual.is_err() || searched_since > Some(delivery.at) => {}
                Some(_) => return Err(format!("it was not told that it lost {delivery:?}")),
            }
        }
        Ok(taken)
    }

    /// The first place in the window, and the earliest time that the endpoint may take it to start.
    fn after(
        &self,
        name: Name,
        index: usize,
        began_at: i64,
        actual: &Outcome,
    ) -> Result<(usize, i64), String> {
        // Rows are numbered anew in a database that was freed. A deleted endpoint's id then passes
        // for the delivery that has its row, once that is gone and cannot be compared with it.
        let has_its_row = |it: &Delivery| {
            it.row == self.deliveries[index].row && self.is_current(name, &it.endpoint_url)
        };
        let successor = self.deliveries.iter().position(|it| has_its_row(it) && it.gone.is_some());
        let index = successor.unwrap_or(index);
        let named = &self.deliveries[index];
        // The time of one that is gone is known only roughly.
        let since =
            if named.gone.is_some() { self.endpoint(name).unwrap().created_at } else { named.at };
        let is_too_old = since < began_at - DAY
            && (named.gone.is_none() || is_refused(actual, "invalid_request"));
        if is_too_old || !self.is_current(name, &named.endpoint_url) {
            return refuse("invalid_request");
        }
        Ok((index + 1, since))
    }
}
