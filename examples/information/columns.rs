//! Reads chosen columns of a CSV file as numbers.

use csv::{ByteRecord, ReaderBuilder, Trim};
use std::borrow::Cow;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The file's form")]
pub struct Format {
    /// The character between fields, or `tab`. It is a comma unless given
    #[arg(long, value_parser = delimiter)]
    pub delimiter: Option<u8>,

    /// Numbers are written as 1,5
    #[arg(long)]
    pub decimal_comma: bool,

    /// The first row is data
    #[arg(long)]
    pub no_header: bool,

    /// Rows to pass over at the top, such as a title. Empty ones do not count
    #[arg(long, default_value_t = 0, value_name = "ROWS")]
    pub skip: usize,
}

impl Format {
    fn delimiter(&self) -> u8 {
        self.delimiter.unwrap_or(b',')
    }
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] => Ok(*byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
}

/// For each of `wanted`, which are names or numbers from 1, the column's values. Empty rows are left out.
pub fn read(file: &[u8], format: &Format, wanted: &[&str]) -> Result<Vec<Vec<f64>>, String> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(format.delimiter()).has_headers(false).flexible(true).trim(Trim::All);
    let mut rows = (builder.from_reader(file).into_byte_records().collect::<Result<Vec<_>, _>>())
        .map_err(|error| error.to_string())?;
    rows.retain(|row| !row.as_slice().is_empty());
    if let Some(row) = rows.iter().find(|row| has_swallowed_rows(row, format)) {
        return Err(format!(
            "line {} opens a quote that runs over the rows below: close it",
            line(file, row)
        ));
    }
    let rows = rows.get(format.skip..).unwrap_or_default();

    let first = rows.first().ok_or("there are no rows")?;
    if first.as_slice().contains(&0) {
        return Err("this is not UTF-8 text: save it as \"CSV UTF-8\"".into());
    }
    check_delimiter(rows, format)?;
    let places = wanted
        .iter()
        .map(|name| find(name, first, line(file, first), format))
        .collect::<Result<Vec<_>, _>>()?;
    let width = first.len();
    let mut columns = vec![Vec::new(); wanted.len()];
    let mut rows = rows[usize::from(!format.no_header)..].iter().peekable();
    while let Some(row) = rows.next() {
        if rows.peek().is_none() && is_summary(row) {
            return Err(format!(
                "line {} looks like a summary, and not a sample: remove it",
                line(file, row)
            ));
        }
        if row.len() != width {
            return Err(format!(
                "line {} has {} fields, but the first row has {width}. See --delimiter and --skip. A number \
                 with a decimal comma needs --decimal-comma, and quotes if commas also part the fields",
                line(file, row),
                row.len()
            ));
        }
        for ((column, place), name) in columns.iter_mut().zip(&places).zip(wanted) {
            let text = field(row, *place);
            column.push(number(&text, format).ok_or_else(|| {
                let hint = match (text.contains(','), text.contains('.'), format.decimal_comma) {
                    (true, true, _) => ". Save it with no separators between thousands",
                    (true, false, false) => ". If its comma is a decimal one, add --decimal-comma",
                    (false, true, true) => " with --decimal-comma",
                    _ => "",
                };
                format!("line {}, column {name:?}: {text:?} is not a finite number{hint}", line(file, row))
            })?);
        }
    }
    Ok(columns)
}

/// A quoted field may have several lines. But one that also has numbers between delimiters is made of rows.
fn has_swallowed_rows(row: &ByteRecord, format: &Format) -> bool {
    (0..row.len()).map(|place| field(row, place)).filter(|text| text.contains(['\n', '\r'])).any(|text| {
        let pieces = text.split(['\n', '\r', format.delimiter().into()]);
        pieces.filter(|piece| number(piece.trim().trim_matches('"'), format).is_some()).count() > 1
    })
}

/// Cut at its decimal commas, a file with another delimiter can still give numbers, but wrong ones.
fn check_delimiter(rows: &[ByteRecord], format: &Format) -> Result<(), String> {
    let others = [(b';', "semicolon", "';'"), (b'\t', "tab", "tab"), (b'|', "bar", "'|'")];
    let is_in_every_row = |byte: u8| rows.iter().all(|row| row.as_slice().contains(&byte));
    match others.into_iter().find(|(byte, ..)| format.delimiter.is_none() && is_in_every_row(*byte)) {
        Some((_, name, word)) => Err(format!(
            "every row has a {name}. If that parts the fields, add --delimiter {word}, and --decimal-comma if \
             numbers are written as 1,5. If commas part them, add --delimiter ,"
        )),
        None => Ok(()),
    }
}

fn find(name: &str, first: &ByteRecord, line: usize, format: &Format) -> Result<usize, String> {
    let names = Vec::from_iter((0..first.len()).map(|place| field(first, place)));
    let named = |same: fn(&str, &str) -> bool| {
        Vec::from_iter(
            (0..names.len()).filter(|place| !format.no_header && same(&names[*place], name.trim())),
        )
    };
    let exact = named(|a, b| a == b);
    let matches = if exact.is_empty() { named(str::eq_ignore_ascii_case) } else { exact };
    let place = match (&matches[..], name.parse::<usize>()) {
        ([place], _) => *place,
        ([a, b, ..], _) => {
            return Err(format!("columns {} and {} are both {name:?}: choose by number", a + 1, b + 1));
        }
        ([], Ok(number)) if (1..=names.len()).contains(&number) => number - 1,
        ([], _) => {
            return Err(format!(
                "there is no column {name:?}. Columns are numbered from 1, and line {line} has {}: {names:?}. \
                 If those are cut wrongly, give --delimiter. If the header is lower down, give --skip",
                names.len(),
            ));
        }
    };
    if !format.no_header && number(&names[place], format).is_some() {
        return Err(format!(
            "line {line} has the number {} for a column's name. If that row is data, add --no-header. If not, \
             also --skip it, and choose columns by their place",
            names[place],
        ));
    }
    Ok(place)
}

/// A row of totals is no sample.
fn is_summary(row: &ByteRecord) -> bool {
    let labels = ["total", "totals", "grand total", "sum", "mean", "average"];
    (0..row.len())
        .any(|place| labels.contains(&field(row, place).trim_end_matches(':').to_lowercase().as_str()))
}

fn number(text: &str, format: &Format) -> Option<f64> {
    let text = match format.decimal_comma {
        true if text.contains('.') => return None,
        true => text.replace(',', ".").into(),
        false => Cow::from(text),
    };
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn field(row: &ByteRecord, place: usize) -> Cow<'_, str> {
    String::from_utf8_lossy(&row[place])
}

/// The reader's own number for it can fall short, since a row starts before any line ends that it skips.
fn line(file: &[u8], row: &ByteRecord) -> usize {
    let start = row.position().map_or(0, |position| position.byte() as usize);
    let skipped = file[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
    let ends = |end: u8| file[..start + skipped].iter().filter(|byte| **byte == end).count();
    1 + ends(b'\n').max(ends(b'\r'))
}
