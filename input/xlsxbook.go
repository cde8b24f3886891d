package input

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/richardlehane/mscfb"

	"mdmbatch/problem"
)

// A part of a workbook may unpack to maxUnpacked bytes and, once past smallPart, to maxRatio times its
// packed size. archive/zip holds a part to its declared size, so a zip bomb is refused unread.
const (
	maxUnpacked = 8 << 30
	smallPart   = 64 << 20
	maxRatio    = 250
)

// A workbook is an open archive, with all that its sheets share.
type workbook struct {
	ctx  context.Context
	name string
	// parts is keyed in lower case.
	parts  map[string]*zip.File
	sheets []sheet
	// formats holds the number format of each cell style.
	formats  []cellFormat
	from1904 bool
	// uncalculated is set when the writer asks Excel to work out every formula on opening.
	uncalculated bool
	// sharedText holds the shared strings end to end, and sharedEnds where each ends, in 8 bytes.
	sharedText, sharedEnds spill
	// gunzipped holds the archive if it came packed once more.
	gunzipped spill
}

func (b *workbook) close() error {
	return errors.Join(b.sharedText.close(), b.sharedEnds.close(), b.gunzipped.close())
}

func (b *workbook) open(file *io.SectionReader) error {
	if err := b.openArchive(file); err != nil {
		return err
	}
	root, err := b.relations("")
	if err != nil {
		return err
	}
	main := root.ofKind("officeDocument")
	if main == "" || path.Ext(main) != ".xml" {
		return problem.Errorf("%s is not an .xlsx workbook, but another kind of archive, such as .xlsb or .ods. Save it as .xlsx", b.name)
	}
	related, err := b.relations(main)
	if err != nil {
		return err
	}
	if err := b.readSheetList(main, related); err != nil {
		return err
	}
	if err := b.readFormats(related.ofKind("styles")); err != nil {
		return err
	}
	return b.readShared(related.ofKind("sharedStrings"))
}

func (b *workbook) openArchive(file *io.SectionReader) error {
	if strings.EqualFold(path.Ext(b.name), ".gz") {
		limit := min(maxUnpacked, max(smallPart, 2*file.Size())) // an archive hardly shrinks
		packed, err := gzip.NewReader(io.NewSectionReader(file, 0, file.Size()))
		if err == nil {
			_, err = io.Copy(&b.gunzipped, io.LimitReader(packed, limit))
		}
		if err != nil {
			return b.readError(err)
		}
		if b.gunzipped.size == limit {
			return problem.Errorf("%s unpacks to more than the limit of %d MiB. Unpack it, and check that it is a workbook", b.name, limit>>20)
		}
		file = io.NewSectionReader(&b.gunzipped, 0, b.gunzipped.size)
	}
	if file.Size() == 0 {
		return problem.Errorf("%s is empty, which no workbook is. Copy the whole file again", b.name)
	}
	start := make([]byte, 4)
	if _, err := file.ReadAt(start, 0); err != nil {
		return b.readError(err)
	}
	if string(start) == compoundMagic {
		return b.compoundError(file)
	}
	if !bytes.HasPrefix(start, []byte("PK")) {
		return problem.Errorf("%s is not an Excel workbook, whatever its name says. Open it and save it as .xlsx or, if it is delimited text, read it as csv", b.name)
	}
	archive, err := zip.NewReader(file, file.Size())
	if errors.Is(err, zip.ErrFormat) {
		err = io.ErrUnexpectedEOF // the list of parts stands last
	}
	if err != nil {
		return b.readError(err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	b.parts = make(map[string]*zip.File, len(archive.File))
	for _, f := range archive.File {
		b.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	return nil
}

// compoundMagic starts a file in Microsoft's compound format.
const compoundMagic = "\xd0\xcf\x11\xe0"

// compoundError explains a file in the container that both old and encrypted workbooks use.
func (b *workbook) compoundError(file io.ReaderAt) error {
	if doc, err := mscfb.New(file); err == nil && slices.ContainsFunc(doc.File, func(f *mscfb.File) bool { return f.Name == "EncryptedPackage" }) {
		return problem.Errorf("%s is encrypted, by a password or a sensitivity label. Open it in Excel, and save a copy without that", b.name)
	}
	return problem.Errorf("%s is in the old .xls format of Excel 97-2003. Open it and save it as .xlsx", b.name)
}

// readError explains a failure to get the workbook's bytes. It never wraps io.EOF, which callers would
// take for a clean end.
func (b *workbook) readError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return problem.Errorf("%s is cut short. Copy the whole file again", b.name)
	}
	if _, corrupt := errors.AsType[flate.CorruptInputError](err); corrupt || errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat) {
		return b.damaged(err.Error())
	}
	return problem.Errorf("cannot read %s: %w", b.name, err)
}

func (b *workbook) damaged(how string) error {
	return problem.Errorf("%s is damaged (%s). Copy it again, or open it in Excel and save it again", b.name, how)
}

// scan opens a part that may unpack to limit bytes. Its reader holds nothing but memory.
func (b *workbook) scan(part string, limit uint64) (*xmlScanner, error) {
	f := b.parts[strings.ToLower(part)]
	if f == nil {
		return nil, b.damaged("it lacks its part " + part)
	}
	switch size := f.UncompressedSize64; {
	case f.Flags&1 != 0:
		return nil, problem.Errorf("%s is encrypted. Save a copy without a password", b.name)
	case size > limit:
		return nil, problem.Errorf("the part %s of %s unpacks to %d MiB, and the limit is %d MiB. Save the sheet as CSV UTF-8", part, b.name, size>>20, limit>>20)
	case size > smallPart && size/maxRatio > f.CompressedSize64:
		return nil, problem.Errorf("the part %s of %s unpacks to %d MiB, over the limit of %d times its packed size, as a zip bomb does. If you trust it, save the sheet as CSV UTF-8", part, b.name, size>>20, maxRatio)
	}
	src, err := f.Open()
	if err != nil {
		return nil, b.readError(err)
	}
	return &xmlScanner{book: b, part: part, src: src}, nil
}

// eachTag visits the tags of a part that describes the workbook.
func (b *workbook) eachTag(part string, visit func(*xmlScanner)) error {
	x, err := b.scan(part, smallPart)
	if err != nil {
		return err
	}
	for x.next() {
		visit(x)
	}
	return x.err
}

// A relation leads from one part to another.
type relation struct{ id, kind, part string }

type relations []relation

func (all relations) ofKind(kind string) string {
	if at := slices.IndexFunc(all, func(r relation) bool { return r.kind == kind }); at >= 0 {
		return all[at].part
	}
	return ""
}

// relations returns those of a part or, given none, of the archive.
func (b *workbook) relations(from string) (all relations, err error) {
	dir, file := path.Split(from)
	list := dir + "_rels/" + file + ".rels"
	if b.parts[strings.ToLower(list)] == nil {
		return nil, nil
	}
	err = b.eachTag(list, func(x *xmlScanner) {
		if x.opens("Relationship") {
			target, absolute := strings.CutPrefix(x.attr("Target"), "/")
			if !absolute {
				target = path.Join(dir, target)
			}
			all = append(all, relation{x.attr("Id"), path.Base(x.attr("Type")), target})
		}
	})
	return all, err
}

func (b *workbook) readSheetList(main string, related relations) error {
	worksheets := map[string]string{}
	for _, r := range related {
		worksheets[r.id] = ""
		if r.kind == "worksheet" {
			worksheets[r.id] = r.part
		}
	}
	err := b.eachTag(main, func(x *xmlScanner) {
		isSet := func(name string) bool { return x.attr(name) == "1" || x.attr(name) == "true" }
		switch {
		case x.opens("workbookPr"):
			b.from1904 = b.from1904 || isSet("date1904") // an extension has a workbookPr too
		case x.opens("calcPr"):
			b.uncalculated = isSet("fullCalcOnLoad")
		case x.opens("sheet"):
			s := sheet{name: string(unescapeCell([]byte(x.attr("name"))))}
			state := x.attr("state")
			part, known := worksheets[x.attr("id")]
			s.part = part
			s.hidden = state != "" && state != "visible"
			if !known && !s.hidden {
				x.damaged("lists a sheet that the file lacks")
			}
			b.sheets = append(b.sheets, s)
		}
	})
	if err == nil && len(b.sheets) == 0 {
		return problem.Errorf("%s has no sheets, so it is not an Excel workbook. Export the data as .xlsx or CSV", b.name)
	}
	return err
}

func (b *workbook) readFormats(part string) error {
	if part == "" {
		return nil
	}
	own := map[string]cellFormat{}
	within := ""
	return b.eachTag(part, func(x *xmlScanner) {
		switch {
		case x.depth == 1:
			within = string(x.name)
		case within == "numFmts" && x.opens("numFmt"):
			own[x.attr("numFmtId")] = parseFormat(x.attr("formatCode"))
		case within == "cellXfs" && x.opens("xf"):
			format, ok := own[x.attr("numFmtId")]
			if !ok {
				format = builtinFormat(x.attr("numFmtId"))
			}
			b.formats = append(b.formats, format)
		}
	})
}

func (b *workbook) readShared(part string) error {
	if part == "" {
		return nil
	}
	x, err := b.scan(part, maxUnpacked)
	if err != nil {
		return err
	}
	var text, end []byte
	for x.next() {
		if !x.opens("si") {
			continue
		}
		text = x.appendRich(text[:0])
		if _, err := b.sharedText.Write(text); err != nil {
			return b.readError(err)
		}
		end = binary.LittleEndian.AppendUint64(end[:0], uint64(b.sharedText.size))
		if _, err := b.sharedEnds.Write(end); err != nil {
			return b.readError(err)
		}
	}
	return x.err
}

// appendShared appends shared string n. That starts where the one before it ends, so two ends are read.
func (b *workbook) appendShared(text []byte, n int) ([]byte, error) {
	var span [16]byte
	into := span[:]
	at := int64(n-1) * 8
	if n == 0 {
		into = span[8:]
		at = 0
	}
	if n < 0 || int64(n) >= b.sharedEnds.size/8 {
		return text, b.damaged("a cell refers to a text that it lacks")
	}
	if _, err := b.sharedEnds.ReadAt(into, at); err != nil {
		return text, b.readError(err)
	}
	from := int64(binary.LittleEndian.Uint64(span[:]))
	to := int64(binary.LittleEndian.Uint64(span[8:]))
	start := len(text)
	size := int(to - from)
	text = slices.Grow(text, size)[:start+size]
	if _, err := b.sharedText.ReadAt(text[start:], from); err != nil {
		return text, b.readError(err)
	}
	return text, nil
}
