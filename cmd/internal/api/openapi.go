package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// The parts of OpenAPI 3.1 that the routes need.
type (
	operation struct {
		Summary    string                `json:"summary"`
		Tags       []string              `json:"tags"`
		Security   []map[string][]string `json:"security"`
		Parameters []parameter           `json:"parameters,omitempty"`
		Request    *body                 `json:"requestBody,omitempty"`
		Responses  map[string]body       `json:"responses"`
	}
	parameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	body struct {
		Description string           `json:"description"`
		Content     map[string]media `json:"content,omitempty"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema,omitempty"`
	}
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components json.RawMessage                 `json:"components"`
	}
)

// describe makes the OpenAPI document from the routes that are served.
func (s *Server) describe(c *web.Call) error {
	d := document{
		OpenAPI: "3.1.0", Info: map[string]string{"title": "sheaf", "version": job.Version()}, Paths: map[string]map[string]operation{},
		Components: json.RawMessage(`{"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}`),
	}
	for _, dialect := range s.dialects {
		for _, route := range dialect.Routes {
			op, err := describeRoute(&dialect, &route)
			if err != nil {
				return err
			}
			method, path, _ := strings.Cut(route.Pattern, " ")
			if d.Paths[path] == nil {
				d.Paths[path] = map[string]operation{}
			}
			d.Paths[path][strings.ToLower(method)] = op
		}
	}
	return web.Reply(c, d)
}

func describeRoute(dialect *web.Dialect, route *web.Route) (op operation, err error) {
	op = operation{Summary: route.Summary, Tags: []string{dialect.Name}, Security: []map[string][]string{}}
	if route.Scope != "" {
		op.Security = append(op.Security, map[string][]string{"key": {string(route.Scope)}})
	}
	text := &jsonschema.Schema{Type: "string"}
	for segment := range strings.SplitSeq(route.Pattern, "/") {
		if strings.HasPrefix(segment, "{") {
			op.Parameters = append(op.Parameters, parameter{strings.Trim(segment, "{}"), "path", true, text})
		}
	}
	for _, name := range route.Query {
		op.Parameters = append(op.Parameters, parameter{name, "query", false, text})
	}
	content := func(mediaType string, t reflect.Type) map[string]media {
		var schema *jsonschema.Schema
		if t != nil && err == nil {
			schema, err = schemaOf(t)
		}
		return map[string]media{mediaType: {schema}}
	}
	if route.Request != nil {
		op.Request = &body{"The request", content("application/json", route.Request)}
		describeSettings(op.Request.Content["application/json"].Schema)
	}
	status := cmp.Or(route.Status, http.StatusOK)
	success, refusal := body{Description: http.StatusText(status)}, body{"A refusal", content("application/problem+json", reflect.TypeFor[web.Problem]())}
	if status != http.StatusNoContent {
		success.Content = content(cmp.Or(route.MediaType, "application/json"), route.Response)
	}
	if dialect.Problem != nil {
		refusal.Content = content("application/json", reflect.TypeOf(dialect.Problem(&web.Problem{})))
	}
	op.Responses = map[string]body{strconv.Itoa(status): success, "default": refusal}
	return op, err
}

// schemaOf follows a type's JSON tags, but for the types that encode themselves.
func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	return jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[job.Credits]():     {Type: "number"},
		reflect.TypeFor[job.Duration]():    {Types: []string{"integer", "string"}},
		reflect.TypeFor[job.Fields]():      {Type: "object"},
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[web.Text]():        {Type: "string"},
	}})
}

// describeSettings makes the settings in a request optional, and gives them their help.
func describeSettings(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	describeSettings(s.Items)
	describeSettings(s.Properties["items"])
	if s.Properties["accept_status"] == nil {
		return
	}
	s.AdditionalProperties = nil // the hosted API's names are taken too
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return name != "url" })
	for _, setting := range job.Catalog() {
		if slices.Contains(web.OperatorSettings(), setting.Key) {
			delete(s.Properties, setting.Key)
		} else if property := s.Properties[setting.Key]; property != nil {
			property.Description = setting.Help
		}
	}
}
