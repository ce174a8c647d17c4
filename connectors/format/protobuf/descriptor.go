package protobuf

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// maxBrackets bounds how deep the compiler can be made to recurse.
const maxBrackets = 100_000

// implied are the files that Confluent's serializers import without registering them.
var implied = map[string]string{
	"confluent/meta.proto": `package confluent; import "google/protobuf/descriptor.proto";
		message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
		extend google.protobuf.FileOptions { Meta file_meta = 1088; }
		extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
		extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
		extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
		extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }`,
	"confluent/type/decimal.proto": `package confluent.type;
		message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`,
	"google/type/date.proto": `package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }`,
	"google/type/timeofday.proto": `package google.type;
		message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }`,
}

func notFound(name string) (protocompile.SearchResult, error) {
	return protocompile.SearchResult{}, &fs.PathError{Op: "import", Path: name, Err: fs.ErrNotExist}
}

func source(text string) (protocompile.SearchResult, error) {
	if strings.Count(text, "{")+strings.Count(text, "[")+strings.Count(text, "<") > maxBrackets {
		return protocompile.SearchResult{}, pgerr.New(pgerr.ProgramLimitExceeded, "it has more than %d brackets", maxBrackets)
	}
	return protocompile.SearchResult{Source: strings.NewReader(text)}, nil
}

// compile links some files. What find lacks may be one of the well-known imports.
func compile(find protocompile.ResolverFunc, names ...string) ([]protoreflect.FileDescriptor, error) {
	resolve := protocompile.ResolverFunc(func(name string) (protocompile.SearchResult, error) {
		found, err := find(name)
		if text, ok := implied[name]; ok && err != nil {
			return source(`syntax = "proto3"; ` + text)
		}
		return found, err
	})
	c := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolve)}
	linked, err := c.Compile(context.Background(), names...)
	if err != nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid Protobuf schema: %.300s", err.Error())
	}
	files := make([]protoreflect.FileDescriptor, len(linked))
	for i, file := range linked {
		files[i] = file
	}
	return files, nil
}

func compileRegistered(s schemas.Schema) (protoreflect.FileDescriptor, error) {
	if s.Type != sr.TypeProtobuf {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "the schema is %s, not Protobuf", s.Type)
	}
	const root = "(registered schema)"
	texts := map[string]string{root: s.Text}
	for _, reference := range s.References {
		texts[reference.Name] = reference.Text
	}
	files, err := compile(func(name string) (protocompile.SearchResult, error) {
		if text, ok := texts[name]; ok {
			return source(text)
		}
		return notFound(name)
	}, root)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// loadMessage finds a message type in a .proto file or else in a descriptor set.
func loadMessage(path, name string) (protoreflect.MessageDescriptor, error) {
	content, err := schemas.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var files []protoreflect.FileDescriptor
	if strings.EqualFold(filepath.Ext(path), ".proto") {
		files, err = compile(importsBeside(path), filepath.Base(path))
	} else {
		files, err = compileSet(content)
	}
	if err != nil {
		return nil, err
	}
	return findMessage(name, files...)
}

// importsBeside looks for a file in the folder of another, and then in each folder above it, since imports are usually
// written from the root of a tree.
func importsBeside(path string) protocompile.ResolverFunc {
	return func(name string) (protocompile.SearchResult, error) {
		if strings.EqualFold(filepath.Ext(name), ".proto") && filepath.IsLocal(name) {
			for below, folder := path, filepath.Dir(path); folder != below; below, folder = folder, filepath.Dir(folder) {
				if text, err := schemas.ReadFile(filepath.Join(folder, name)); err == nil {
					return source(string(text))
				}
			}
		}
		return notFound(name)
	}
}

func compileSet(content []byte) ([]protoreflect.FileDescriptor, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(content, &set); err != nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "the schema is not a descriptor set").
			Hintf("Make one with protoc --include_imports --descriptor_set_out, or name a file that ends in .proto.")
	}
	byName, names := map[string]*descriptorpb.FileDescriptorProto{}, []string{}
	for _, file := range set.GetFile() {
		byName[file.GetName()], names = file, append(names, file.GetName())
	}
	return compile(func(name string) (protocompile.SearchResult, error) {
		if file := byName[name]; file != nil {
			return protocompile.SearchResult{Proto: file}, nil
		}
		return notFound(name)
	}, names...)
}

// findMessage takes a full name, or one without its package if only one message has that.
func findMessage(name string, files ...protoreflect.FileDescriptor) (protoreflect.MessageDescriptor, error) {
	name = strings.TrimPrefix(name, ".")
	var all, matches []protoreflect.MessageDescriptor
	add := func(list protoreflect.MessageDescriptors) {
		for i := range list.Len() {
			all = append(all, list.Get(i))
		}
	}
	for _, file := range files {
		add(file.Messages())
	}
	var names []string
	for i := 0; i < len(all); i++ {
		full := string(all[i].FullName())
		if full == name {
			return all[i], nil
		}
		if full == string(all[i].ParentFile().Package())+"."+name {
			matches = append(matches, all[i])
		}
		names = append(names, full)
		add(all[i].Messages())
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	return nil, pgerr.New(pgerr.UndefinedObject, "the schema has no message %q", name).Suggest(name, names)
}
