package output

import (
	"fmt"
	"io"
	"slices"
	"time"

	"codeberg.org/go-pdf/fpdf"

	"mdmbatch/problem"
)

// fpdf holds every page in memory until the end, so a report has limits.
const (
	maxPDFColumns = 200
	maxPDFValues  = 500_000
	maxPDFPages   = 2500
)

const pdfAdvice = "Narrow the query, or use the format xlsx or csv"

type color struct{ r, g, b int }

var (
	ink    = color{27, 36, 48}
	navy   = color{31, 58, 95}
	grey   = color{91, 102, 117}
	stripe = color{241, 244, 248}
	white  = color{255, 255, 255}
)

// A document is a PDF report being drawn. fpdf keeps its first error for Output.
type document struct {
	*table
	pageFit
	pdf   *fpdf.Fpdf
	faces *faces
	// y is where the next row starts, and top where the first of the page did.
	y, top float64
	// rowsOn counts the rows on the page, of which every second gets a stripe.
	rowsOn int
	// spelled is set once a character has been spelled out.
	spelled bool
}

func writePDF(w io.Writer, t *table) error {
	if values := t.count * int64(len(t.columns)); values > maxPDFValues {
		return problem.Errorf("a PDF report holds %d values, and %d records of %d columns are more. %s", maxPDFValues, t.count, len(t.columns), pdfAdvice)
	}
	f, err := loadFaces()
	if err != nil {
		return err
	}
	needs, err := t.needs(f)
	if err != nil {
		return err
	}
	d := &document{table: t, pageFit: bestFit(needs), faces: f}
	d.open()
	err = t.allRows(func([]string) error { return d.newPage() }, d.record, d.total)
	if err != nil {
		return err
	}
	if t.count == 0 {
		d.use(&f.regular, 10, grey)
		d.pdf.Text(margin+cellPadding*d.size, d.y+22, noRecords)
	} else if t.totals() == nil {
		d.rule(d.y)
	}
	d.footers()
	return d.pdf.Output(w)
}

func (d *document) open() {
	d.pdf = fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: d.width, Ht: d.height}})
	d.pdf.SetAutoPageBreak(false, 0)
	// Without these, the bytes depend on the clock and on the order of maps.
	date := d.time.UTC()
	if date.IsZero() {
		date = time.Unix(0, 0).UTC()
	}
	d.pdf.SetCreationDate(date)
	d.pdf.SetModificationDate(date)
	d.pdf.SetCatalogSort(true)
	title, _ := d.faces.bold.drawable(d.title)
	d.pdf.SetTitle(title, true)
	for _, f := range []*face{&d.faces.regular, &d.faces.bold} {
		// fpdf pads the font's tables in place, and other reports share these bytes.
		d.pdf.AddUTF8FontFromBytes("sans", f.style, slices.Clone(f.ttf))
	}
}

func (d *document) use(f *face, size float64, c color) {
	d.pdf.SetFont("sans", f.style, size)
	d.pdf.SetTextColor(c.r, c.g, c.b)
	// While the two colours differ, fpdf repeats that of the text with every value.
	d.pdf.SetFillColor(c.r, c.g, c.b)
}

func (d *document) wrap(f *face, text string, ems float64) []string {
	text, spelled := f.drawable(text)
	d.spelled = d.spelled || spelled
	return wrap(text, ems, f.em)
}

// newPage starts a page, with the title and the headings.
func (d *document) newPage() error {
	if d.pdf.PageNo() == maxPDFPages {
		return problem.Errorf("a PDF report holds %d pages, and this one needs more. %s", maxPDFPages, pdfAdvice)
	}
	d.pdf.AddPage()
	d.y = margin
	d.rowsOn = 0
	size := 10.0
	if d.pdf.PageNo() == 1 {
		size = 17
	}
	if d.title != "" {
		d.use(&d.faces.bold, size, navy)
		for _, line := range d.wrap(&d.faces.bold, d.title, (d.width-2*margin)/size) {
			d.pdf.Text(margin, d.y+0.8*size, line)
			d.y += 1.25 * size
		}
	}
	if d.pdf.PageNo() == 1 {
		d.use(&d.faces.regular, 9, grey)
		d.pdf.Text(margin, d.y+9, d.caption())
		d.y += 16
	}
	d.y += 6
	cells, lines := d.cells(&d.faces.bold, d.headings())
	for i, c := range cells { // headings stand on the bottom line
		cells[i] = append(make([]string, lines-len(c)), c...)
	}
	d.band(navy, d.rowHeight(lines)+4)
	d.use(&d.faces.bold, d.size, white)
	d.y += 2
	d.draw(&d.faces.bold, cells, 0, lines)
	d.y += 2
	d.top = d.y
	if d.linesLeft() < 3 {
		return problem.Errorf("the title and the headings of the report fill its page. Shorten them")
	}
	d.use(&d.faces.regular, d.size, ink)
	return nil
}

const leading, rowPadding = 1.25, 0.25 // ems

func (d *document) rowHeight(lines int) float64 {
	return (float64(lines)*leading + 2*rowPadding) * d.size
}

func (d *document) linesBelow(y float64) int {
	return int((d.height - margin - 12 - y - d.rowHeight(0)) / (leading * d.size))
}

func (d *document) linesLeft() int { return d.linesBelow(d.y) }

func (d *document) cells(f *face, texts []string) (cells [][]string, lines int) {
	cells = make([][]string, len(texts))
	for i, text := range texts {
		cells[i] = d.wrap(f, text, d.widths[i]/d.size-2*cellPadding)
		lines = max(lines, len(cells[i]))
	}
	return cells, lines
}

// record draws the row of one record.
func (d *document) record(texts []string) error {
	cells, lines := d.cells(&d.faces.regular, texts)
	for from := 0; from < lines; {
		// A row stays in one piece unless it is taller than a page.
		if left := d.linesLeft(); left < 1 || left < lines-from && lines <= d.linesBelow(d.top) {
			if err := d.newPage(); err != nil {
				return err
			}
		}
		to := min(lines, from+d.linesLeft())
		d.rowsOn++
		if d.rowsOn%2 == 0 {
			d.band(stripe, d.rowHeight(to-from))
		}
		d.draw(&d.faces.regular, cells, from, to)
		from = to
	}
	return nil
}

func (d *document) total(texts []string) error {
	cells, lines := d.cells(&d.faces.bold, texts)
	if d.linesLeft() < lines {
		if err := d.newPage(); err != nil {
			return err
		}
	}
	d.rule(d.y)
	d.use(&d.faces.bold, d.size, ink)
	d.y += 2
	d.draw(&d.faces.bold, cells, 0, lines)
	d.rule(d.y + 1)
	d.rule(d.y + 3)
	return nil
}

// draw writes some of the lines of a row, and moves below them.
func (d *document) draw(f *face, cells [][]string, from, to int) {
	left := float64(margin)
	for i, lines := range cells {
		width := d.widths[i]
		for n := from; n < min(to, len(lines)); n++ {
			x := left + cellPadding*d.size
			if d.columns[i].number {
				x = left + width - (cellPadding+f.width(lines[n]))*d.size
			}
			if lines[n] != "" {
				d.pdf.Text(x, d.y+(rowPadding+0.95+float64(n-from)*leading)*d.size, lines[n])
			}
		}
		left += width
	}
	d.y += d.rowHeight(to - from)
}

func (d *document) band(c color, height float64) {
	d.pdf.SetFillColor(c.r, c.g, c.b)
	d.pdf.Rect(margin, d.y, d.width-2*margin, height, "F")
	d.pdf.SetFillColor(d.pdf.GetTextColor())
}

func (d *document) rule(y float64) {
	d.pdf.SetDrawColor(navy.r, navy.g, navy.b)
	d.pdf.SetLineWidth(0.6)
	d.pdf.Line(margin, y, d.width-margin, y)
}

// footers come last, when the number of pages is known.
func (d *document) footers() {
	const size = 8
	f := &d.faces.regular
	pages := d.pdf.PageCount()
	y := d.height - margin + 10
	for page := 1; page <= pages; page++ {
		d.pdf.SetPage(page)
		d.use(f, size, grey)
		text := fmt.Sprintf("Page %d of %d", page, pages)
		d.pdf.Text(d.width-margin-f.width(text)*size, y, text)
		if d.spelled {
			d.pdf.Text(margin, y, "[U+…] is the Unicode number of a character that this report's font cannot show.")
		}
	}
}
