//! Ranking by meaning, once a model has been set up.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use ndarray::{Array1, Array2};
use parking_lot::Mutex;

use crate::{
    Cause, Digest, Error, Home, Remedy, Result,
    base::parallel,
    search::{Document, encoder::Encoder, words},
    state::Cache,
};

/// How much the words count against the meaning, each in its own standard deviations.
const WORD_WEIGHT: f32 = 0.25;
/// Below this likeness, a document that shares no word with the query is no match.
const UNRELATED: f32 = 0.1;
const BATCH: usize = 8;
const MAX_CACHED: usize = 50_000;

pub(crate) const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

pub(crate) fn folder(home: &Home) -> PathBuf {
    home.store.join("embeddings")
}

/// Loads the model once for all of a host's reloads.
#[derive(Default)]
pub(crate) struct Loader(Mutex<Option<Arc<Embeddings>>>);

impl Loader {
    /// None if no model is set up.
    pub fn load(&self, home: &Home) -> Result<Option<Arc<Embeddings>>> {
        let mut loaded = self.0.lock();
        if loaded.is_none() && folder(home).is_dir() {
            *loaded = Some(
                Embeddings::load(&folder(home), home)
                    .map_err(|error| error.remedy(Remedy::SetUpEmbeddingsAgain, |how| format!("run {how}")))?
                    .into(),
            );
        }
        Ok(loaded.clone())
    }
}

pub(crate) struct Embeddings {
    encoder: Encoder,
    cache: Cache,
    /// Of the file that keeps this model's vectors, each after the hex digest of its text.
    name: String,
}

pub(crate) struct Vectors(Arc<Embeddings>, Array2<f32>);

impl Embeddings {
    pub fn load(folder: &Path, home: &Home) -> Result<Self> {
        let encoder = Encoder::load(folder).map_err(|error| {
            Error::invalid(Cause::Embeddings, format!("the model in {} does not load: {error}", folder.display()))
        })?;
        let identity = folder.join(FILES[2]).metadata().map(|about| (about.len(), about.modified().ok())).ok();
        Ok(Self {
            encoder,
            cache: Cache::new(home.cache.join("vectors"), 256 << 20),
            name: Digest::of(format!("{identity:?}")).hex(),
        })
    }

    pub fn vectors(self: &Arc<Self>, documents: &[Document]) -> Vectors {
        let width = self.encoder.width();
        let texts: Vec<_> = documents
            .iter()
            .map(|document| format!("{}: {}", words::list(&document.name).join(" "), document.text))
            .collect();
        let keys: Vec<_> = texts.iter().map(|text| Digest::of(text).hex().into_bytes()).collect();
        let stored = self.cache.get(&self.name).and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
        let known: HashMap<_, _> = stored.chunks_exact(64 + 4 * width).map(|record| record.split_at(64)).collect();
        let missing: Vec<_> = (0..texts.len()).filter(|index| !known.contains_key(&*keys[*index])).collect();
        let made = Mutex::new(HashMap::new());
        parallel::for_each_slow(&missing.chunks(BATCH).collect::<Vec<_>>(), |batch| {
            let vectors = self.encoder.encode(&batch.iter().map(|index| &*texts[*index]).collect::<Vec<_>>());
            let bytes =
                vectors.iter().map(|vector| vector.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
            made.lock().extend(batch.iter().map(|index| &*keys[*index]).zip(bytes));
        });
        let made = made.into_inner();
        if !made.is_empty() {
            let records = made
                .iter()
                .map(|(key, vector)| (*key, &**vector))
                .chain(known.iter().map(|(key, vector)| (*key, *vector)));
            self.cache.put(
                &self.name,
                &records.take(MAX_CACHED).flat_map(|(key, vector)| [key, vector]).collect::<Vec<_>>().concat(),
            );
        }
        let mut all = Array2::zeros((keys.len(), width));
        for (mut row, key) in all.rows_mut().into_iter().zip(&keys) {
            let bytes = made.get(&**key).map(|vector| &**vector).or(known.get(&**key).copied()).unwrap_or_default();
            row.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, bytes)| *value = f32::from_le_bytes(*bytes));
        }
        Vectors(self.clone(), all)
    }
}

impl Vectors {
    /// Each document's likeness to the query, with its score for words added.
    pub fn join(&self, query: &str, by_words: Vec<f32>) -> Vec<f32> {
        let Some(query) =
            self.0.encoder.encode(&[query]).pop().filter(|_| !query.trim().is_empty() && !by_words.is_empty())
        else {
            return by_words;
        };
        let (by_meaning, by_words) = (self.1.dot(&query), Array1::from(by_words));
        let scale = WORD_WEIGHT * by_meaning.std(0.0) / by_words.std(0.0).max(0.1);
        let joined = |(meaning, words): (&f32, f32)| {
            if words > 0.0 || *meaning > UNRELATED { meaning.max(0.001) + scale * words } else { 0.0 }
        };
        by_meaning.iter().zip(by_words).map(joined).collect()
    }
}
