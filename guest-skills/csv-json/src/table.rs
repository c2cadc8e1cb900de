//! A table as spreadsheets save it: any common delimiter, titles above the header, empty rows and columns.

use csv::{ReaderBuilder, StringRecord};
use skillcell_sdk::{Error, Result};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The rows that the delimiter and the header are told from.
const SAMPLE: usize = 50;

pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<StringRecord>,
    pub above_header: Vec<String>,
    pub short_lines: Vec<usize>,
    /// Where each column stands in a row.
    places: Vec<usize>,
}

impl Table {
    pub fn parse(text: &str, delimiter: Option<char>, header_line: Option<usize>) -> Result<Self> {
        let (top, text) = inside_fence(text)?;
        let declared = text[top..].strip_prefix("sep=").and_then(|rest| rest.chars().next());
        let start = match header_line {
            Some(line) => text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum(),
            None => top + declared.and(text[top..].find('\n')).unwrap_or(0),
        };
        let (above, source) = (&text[..start], Source { text, start });
        let delimiter = match delimiter.or(declared) {
            Some(given) if given.is_ascii() => given as u8,
            Some(_) => return Err(Error::invalid("the delimiter must be an ASCII character")),
            None => find_delimiter(&text[start..])?,
        };
        source.check_quotes(delimiter)?;
        let mut rows = records(&text[start..], delimiter).collect::<Result<Vec<_>, _>>().map_err(Error::invalid)?;
        let titles = if header_line.is_some() { 0 } else { count_titles(&rows, source)? };
        let mut rest = rows.drain(..(titles + 1).min(rows.len())).collect::<Vec<_>>();
        let header = rest.pop().ok_or_else(|| Error::invalid("the file has no rows"))?;
        // `a, b` is typed with a space after each delimiter.
        if header.len() > 1 && header.iter().skip(1).all(|name| name.starts_with(' ')) {
            rows.iter_mut().for_each(StringRecord::trim);
        }
        if header_line.is_none() && goes_on_in_next_row(&header, &rows) {
            let (first, second) = (source.line(&header), source.line(&rows[0]));
            return Err(Error::invalid(format!(
                "the header may have two rows, lines {first} and {second}; set `header_line` to {second} if the names are \
                 there, or to {first} if line {second} is data; if it holds units, remove it"
            )));
        }
        let above =
            above.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("sep=") && !is_fence(line));
        let above_header = above.chain(rest.iter().map(|title| &title[0])).map(|title| title.trim().into()).collect();
        let short_lines =
            rows.iter().filter(|row| row.len() < header.len()).take(10).map(|row| source.line(row)).collect();
        let mut table = Self { columns: Vec::new(), rows, above_header, short_lines, places: Vec::new() };
        table.name_columns(&header, source)?;
        Ok(table)
    }

    fn name_columns(&mut self, header: &StringRecord, source: Source<'_>) -> Result<()> {
        let line = |row| source.line(row);
        let has_value = |row: &StringRecord, place| row.get(place).is_some_and(|value| !value.trim().is_empty());
        if let Some(row) = self.rows.iter().find(|row| (header.len()..row.len()).any(|place| has_value(row, place))) {
            let counts = format!(
                "line {} has {} values and the header on line {} has {}",
                line(row),
                row.len(),
                line(header),
                header.len()
            );
            return Err(Error::invalid(format!(
                "{counts}; put values that hold the delimiter in quotes, or set `header_line`"
            )));
        }
        let mut names = std::collections::HashSet::new();
        for (place, name) in header.iter().map(str::trim).enumerate() {
            if name.is_empty() && !self.rows.iter().any(|row| has_value(row, place)) {
                continue;
            }
            let name = if name.is_empty() { format!("column_{}", place + 1) } else { name.into() };
            if !names.insert(name.clone()) {
                return Err(Error::invalid(format!(
                    "line {}: two columns are named `{name}`; rename one",
                    line(header)
                )));
            }
            self.columns.push(name);
            self.places.push(place);
        }
        Ok(())
    }

    /// A row to a line.
    pub fn to_json(&self) -> Result<String> {
        let keys = self.columns.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
        let mut json = b"[".to_vec();
        for (number, row) in self.rows.iter().enumerate() {
            json.extend(if number == 0 { &b"\n  {"[..] } else { b",\n  {" });
            for (number, (key, place)) in keys.iter().zip(&self.places).enumerate() {
                json.extend([if number == 0 { "" } else { ", " }, key, ": "].iter().flat_map(|part| part.bytes()));
                serde_json::to_writer(&mut json, row.get(*place).unwrap_or_default())?;
            }
            json.push(b'}');
        }
        Ok(String::from_utf8(json)? + "\n]\n")
    }
}

fn is_fence(line: &str) -> bool {
    let line = line.trim();
    let language = line.trim_start_matches(['`', '~']);
    (line.starts_with("```") || line.starts_with("~~~")) && language.chars().all(|c| c.is_ascii_alphabetic())
}

/// A table that was copied from a chat or a README: where it starts, and the text up to its end.
fn inside_fence(text: &str) -> Result<(usize, &str)> {
    let (mut fences, mut offset, mut quotes) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        // A value in quotes may hold fences of its own.
        if quotes % 2 == 0 && is_fence(line) {
            fences.push(offset..offset + line.len());
        }
        (offset, quotes) = (offset + line.len(), quotes + line.matches('"').count());
    }
    match &fences[..] {
        [] => Ok((0, text)),
        [closing] if text[closing.end..].trim().is_empty() => Ok((0, &text[..closing.start])),
        [opening] if text[..opening.start].trim().is_empty() => Ok((opening.end, text)),
        [opening, closing]
            if text[..opening.start].lines().count() < text[opening.end..closing.start].lines().count() + 3 =>
        {
            Ok((opening.end, &text[..closing.start]))
        }
        [first, ..] => Err(Error::invalid(format!(
            "line {}: a code fence leaves in doubt where the table is; keep only the table",
            Source { text, start: 0 }.line_at(first.start)
        ))),
    }
}

/// Whether the row after the header reads like more of it: words above columns of numbers, or names under merged cells.
fn goes_on_in_next_row(header: &StringRecord, rows: &[StringRecord]) -> bool {
    let Some((next, below)) = rows.split_first().filter(|(_, below)| !below.is_empty()) else { return false };
    let cell = |row: &StringRecord, place: usize| row.get(place).unwrap_or_default().trim().to_lowercase();
    let is_missing = |value: &str| ["", "-", "?", "na", "n/a", "nan", "null", "none", "unknown"].contains(&value);
    let is_number = |value: &str| value.contains(|c: char| c.is_ascii_digit()) && !value.contains(char::is_alphabetic);
    let places = || 0..header.len().max(next.len());
    let has_numbers = |place: usize| {
        let values: Vec<_> =
            below.iter().take(SAMPLE).map(|row| cell(row, place)).filter(|value| !is_missing(value)).collect();
        !values.is_empty() && values.iter().all(|value| is_number(value))
    };
    let is_under_merged_cell =
        |place: usize| place > 0 && (cell(header, place).is_empty() || cell(header, place) == cell(header, place - 1));
    let filled = || places().filter(|place| !is_missing(&cell(next, *place)));
    if filled().any(|place| is_number(&cell(next, place))) {
        // Years, say, with the first column's name merged down over both rows.
        return cell(next, 0).is_empty() && filled().any(is_under_merged_cell);
    }
    filled().any(|place| has_numbers(place) || is_under_merged_cell(place))
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let reader =
        ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().filter(|row| !row.as_ref().is_ok_and(|row| filled(row) == 0))
}

/// Lines with one value above a wider table are titles, unless what follows them looks no more like a header.
fn count_titles(rows: &[StringRecord], source: Source<'_>) -> Result<usize> {
    let titles = rows.iter().take_while(|row| filled(row) == 1 && !row[0].trim().is_empty()).count();
    let wide = rows.iter().take(SAMPLE).filter(|row| filled(row) > 1).count() * 2 >= rows.len().min(SAMPLE);
    let like_data = |row: &StringRecord| row.iter().any(|value| value.starts_with(' ') || value.parse::<f64>().is_ok());
    match rows.get(titles).filter(|_| wide && titles > 0) {
        Some(header) if like_data(header) => Err(Error::invalid(format!(
            "line {} may be a title or the header; set `header_line`",
            source.line(&rows[0])
        ))),
        Some(_) => Ok(titles),
        None => Ok(0),
    }
}

/// A file's text, and where in it the rows start.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a str,
    start: usize,
}

impl Source<'_> {
    fn line_at(self, offset: usize) -> usize {
        let before = &self.text[..offset];
        1 + before.matches('\n').count().max(before.matches('\r').count())
    }

    /// The reader puts a row's start before the line ends that lead up to it.
    fn line(self, row: &StringRecord) -> usize {
        let rest = &self.text[self.start + row.position().map_or(0, |at| at.byte() as usize)..];
        self.line_at(self.text.len() - rest.trim_start_matches(['\r', '\n']).len())
    }

    /// The reader lets a stray quote swallow rows up to the next one, without a word.
    fn check_quotes(self, delimiter: u8) -> Result<()> {
        let bytes = self.text.as_bytes();
        let is_edge = |at: usize| bytes.get(at).is_none_or(|byte| [delimiter, b'\r', b'\n'].contains(byte));
        let mut quotes = self.text.match_indices('"').map(|(at, _)| at).filter(|at| *at >= self.start).peekable();
        while let Some(open) = quotes.find(|at| *at == self.start || is_edge(at - 1)) {
            let close = loop {
                match quotes.next() {
                    Some(at) if quotes.next_if_eq(&(at + 1)).is_some() => {}
                    close => break close,
                }
            };
            if !close.is_some_and(|close| is_edge(close + 1)) {
                let line = self.line_at(open);
                return Err(Error::invalid(format!(
                    "line {line}: a quote is opened and never closed at the end of a value; write a quote inside a value twice"
                )));
            }
        }
        Ok(())
    }
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|value| !value.trim().is_empty()).count()
}

/// The delimiter that splits the most rows into as many values as the first row that it splits.
fn find_delimiter(text: &str) -> Result<u8> {
    let fit = |delimiter| {
        let widths: Vec<_> = records(text, delimiter).take(SAMPLE).flatten().map(|row| row.len()).collect();
        let first = widths.iter().take(5).position(|width| *width > 1);
        first.map_or((0, 0), |first| (widths.iter().filter(|width| **width == widths[first]).count(), widths[first]))
    };
    let mut fits = DELIMITERS.map(|delimiter| (fit(delimiter), delimiter));
    fits.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
    match fits {
        [(best, one), (next, other), ..] if best == next && best.0 > 0 => Err(Error::invalid(format!(
            "both {:?} and {:?} could be the delimiter; set `delimiter`",
            one as char, other as char
        ))),
        [(_, best), ..] => Ok(best),
    }
}
