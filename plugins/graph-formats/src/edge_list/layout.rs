//! Works out an edge list's separator, and where its edges start below any title and header.

use anyhow::{Result, ensure};
use cosym_core::Source;
use csv::{ReaderBuilder, StringRecord};

use super::third_column::Third;

/// How many rows are looked at. A title and a header come well within these.
const SAMPLE: usize = 200;

const SOURCE_TITLES: [&str; 13] = [
    "source",
    "from",
    "src",
    "regulator",
    "tf",
    "parent",
    "start",
    "origin",
    "tail",
    "node1",
    "gene1",
    "sourcenode",
    "fromnodeid",
];
const TARGET_TITLES: [&str; 15] = [
    "target",
    "to",
    "dst",
    "dest",
    "gene",
    "child",
    "end",
    "destination",
    "head",
    "node2",
    "gene2",
    "targetnode",
    "targetgene",
    "tonodeid",
    "regulated",
];

/// The cells of one row, and the byte at which it starts.
pub(super) struct Row<'a> {
    record: &'a StringRecord,
    /// Runs of spaces leave empty cells, which mean nothing.
    is_spaced: bool,
}

impl<'a> Row<'a> {
    pub fn cell(&self, column: usize) -> &'a str {
        let cell = match self.is_spaced {
            true => self.record.iter().filter(|cell| !cell.is_empty()).nth(column),
            false => self.record.get(column),
        };
        cell.unwrap_or_default().trim()
    }

    pub fn offset(&self) -> usize {
        self.record.position().map_or(0, |position| position.byte() as usize)
    }

    fn is_blank(&self) -> bool {
        self.record.iter().all(|cell| cell.trim().is_empty())
    }
}

pub(super) struct Layout {
    separator: u8,
    /// How many rows come before the first edge.
    preamble: usize,
    /// The columns of the source, the target and the third value.
    pub columns: [usize; 3],
    /// The header's name for the third value, in lower case.
    pub third_title: String,
}

impl Layout {
    pub fn of(source: &Source, text: &str) -> Result<Layout> {
        let lines = || text.split(['\n', '\r']).filter(|line| !line.starts_with('#')).take(SAMPLE);
        let lines_with =
            |separator: u8| lines().filter(|line| line.contains(char::from(separator))).count();
        // Of equally common ones the last wins: names have commas more often than tabs.
        let commonest = [b'|', b',', b';', b'\t'].into_iter().max_by_key(|&s| lines_with(s));
        let separator = commonest.filter(|&s| 2 * lines_with(s) > lines_with(b' ')).unwrap_or(b' ');
        let mut layout =
            Layout { separator, preamble: 0, columns: [0, 1, 2], third_title: String::new() };

        let mut sample: Vec<Vec<String>> = Vec::new();
        layout.scan(source, text, SAMPLE, |row| {
            sample.push(
                (0..row.record.len().max(3)).map(|column| row.cell(column).to_owned()).collect(),
            );
            Ok(())
        })?;
        // A table need not start in the first column of its sheet.
        let first = sample
            .iter()
            .filter_map(|row| row.iter().position(|cell| !cell.is_empty()))
            .min()
            .unwrap_or(0);
        sample.iter_mut().for_each(|row| row.resize(row.len().max(first + 3), String::new()));
        layout.columns = layout.columns.map(|column| first + column);
        let table: Vec<&[String]> = sample.iter().map(|row| &row[first..]).collect();
        let titles =
            (0..table.len()).take_while(|&row| is_title(table[row], &table[row + 1..])).count();
        let named = sample
            .iter()
            .take(titles + 5)
            .enumerate()
            .find_map(|(i, row)| Some((i, named_columns(row)?)));
        let header = named
            .or_else(|| is_unlike_the_rest(&table[titles..]).then_some((titles, layout.columns)));
        layout.preamble = header.map_or(titles, |(row, _)| row + 1);
        ensure!(
            named.is_some() || !is_matrix(&table[layout.preamble..]),
            "{} is a table of measurements, such as expression data, and no edge list. An edge list has a source and a target on each row; if this is one, give it the header `source,target`",
            source.name()
        );
        if let Some((row, columns)) = header {
            layout.columns = columns;
            layout.third_title =
                sample[row].get(columns[2]).map_or_else(String::new, |t| t.to_lowercase());
        }
        Ok(layout)
    }

    /// Visits each row below the header that is neither blank nor a comment.
    pub fn edges(
        &self,
        source: &Source,
        text: &str,
        visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.scan(source, text, usize::MAX, visit)
    }

    fn scan(
        &self,
        source: &Source,
        text: &str,
        most: usize,
        mut visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.separator).has_headers(false).flexible(true).comment(Some(b'#'));
        let mut reader = builder.from_reader(text.as_bytes());
        let (mut record, mut seen) = (StringRecord::new(), 0);
        while seen < most && reader.read_record(&mut record)? {
            let row = Row { record: &record, is_spaced: self.separator == b' ' };
            if row.cell(0).contains('\n') || row.cell(1).contains('\n') {
                return Err(row_error(
                    source,
                    row.offset(),
                    "a quote opens in this row and does not close",
                ));
            }
            if !row.is_blank() {
                seen += 1;
                if seen > self.preamble {
                    visit(row)?;
                }
            }
        }
        Ok(())
    }
}

/// An error at the row whose reading began at `offset`, which may be before blank lines and comments.
pub(super) fn row_error(source: &Source, offset: usize, message: impl AsRef<str>) -> anyhow::Error {
    source.error(row_start(&source.text(), offset)..usize::MAX, message)
}

pub(super) fn row_start(text: &str, offset: usize) -> usize {
    let lines = text[offset..].split_inclusive('\n');
    offset
        + lines
            .take_while(|line| line.trim().is_empty() || line.starts_with('#'))
            .map(str::len)
            .sum::<usize>()
}

/// The columns to read, if `row` has the usual titles of a source and a target.
fn named_columns(row: &[String]) -> Option<[usize; 3]> {
    let plain = |cell: &String| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let find = |titles: &[&str]| row.iter().position(|cell| titles.contains(&plain(cell).as_str()));
    let (source, target) = (find(&SOURCE_TITLES)?, find(&TARGET_TITLES)?);
    let third = find(&["sign", "effect", "regulation"]).or_else(|| find(&["weight"]));
    Some([source, target, third.unwrap_or(source.max(target) + 1)])
}

/// Whether a row is a lone text, rather than an edge that lacks an end.
fn is_title(row: &[String], below: &[&[String]]) -> bool {
    let is_node = |cell: &String| {
        cell.parse::<f64>().is_ok() || below.iter().any(|row| row[..2].contains(cell))
    };
    row[1..].iter().all(String::is_empty) && !is_node(&row[0])
}

/// Whether some row has a fraction where its target should be, or goes on with nothing but numbers.
fn is_matrix(rows: &[&[String]]) -> bool {
    const MOST_NUMBERS: usize = 5;
    let number = |cell: &String| cell.replace(',', ".").parse::<f64>().ok();
    rows.iter().any(|row| {
        number(&row[1]).is_some_and(|target| target != 0.0 && target.abs() < 1.0)
            || row[1..].iter().map_while(number).count() > MOST_NUMBERS
    })
}

/// Whether the first row has words where all the others have numbers or signs.
fn is_unlike_the_rest(rows: &[&[String]]) -> bool {
    let Some((first, rest @ [_, ..])) = rows.split_first() else { return false };
    let is_number = |cell: &String| cell.parse::<f64>().is_ok();
    let has_third = |row: &&[String]| !row[2].is_empty() && Third::parse(&row[2]).is_some();
    let numbered =
        !first[..2].iter().any(is_number) && rest.iter().all(|row| row[..2].iter().all(is_number));
    numbered || (Third::parse(&first[2]).is_none() && rest.iter().all(has_third))
}
