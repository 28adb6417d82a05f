#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/digest.h"
#include "config/describe.h"
#include "config/test_project.h"
#include "expr/json.h"

namespace cronwright::config {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

std::shared_ptr<const Project> Expect(const Loaded& loaded) {
  if (!loaded.project) throw std::runtime_error(Render(loaded.diagnostics));
  return loaded.project;
}

const Settings& SettingsOf(const Steps& steps, size_t index = 0) {
  return static_cast<const RecordingBlock&>(*steps->at(index).block).settings;
}

std::string FirstTick(const Entry& entry) {
  return WriteInstant(*entry.timetable.Next(TestOptions().now));
}

TEST(Load, TheSmallestJobGetsEveryDefaultAndNoWarning) {
  const Loaded loaded = LoadText(R"(
flows:
  - name: backup
    schedule: "30 4 * * *"
    timezone: Europe/Berlin
    run: dump > "${HOME}/$(date +%F).sql"
)");
  EXPECT_EQ(Render(loaded.diagnostics), "");
  EXPECT_EQ(Expect(loaded)->name, "jobs");
  const Flow& flow = *loaded.project->FindFlow("backup");
  EXPECT_EQ(FirstTick(flow.entries.at(0)), "2027-01-01T03:30:00Z");
  EXPECT_EQ(SettingsOf(flow.process)["command"].text(), "dump > \"${HOME}/$(date +%F).sql\"");
  EXPECT_EQ(flow.process->at(0).label, "shell");
  EXPECT_TRUE(flow.active);
  EXPECT_EQ(flow.policy->workers, FlowPolicy().workers);
  EXPECT_EQ(flow.policy->buffer, FlowPolicy().buffer);
  EXPECT_EQ(flow.entries[0].catch_up.max, CatchUp().max);
}

TEST(Load, FlowsTakeSettingsFromThemselvesThenDefaultsThenTheService) {
  const auto project = Expect(LoadText(R"(
service: {name: p, timezone: Asia/Tokyo, alert: page, retain: {age: 7d, maxSize: 2GiB}}
concurrencyGroups: [{name: db, runs: 2}]
defaults: {schedule: "@hourly", timeout: 1h, retry: 3, catchUp: latest, expect: 26h}
flows:
  - {name: a, schedule: "0 10 * * *", run: x}
  - {name: b, source: {type: cron}, timeout: null, alert: false, retain: {runs: 5}, run: x,
     overlap: Queue, concurrencyGroup: db, onInterrupt: rerun, active: no,
     retry: {attempts: 2, delay: 5s}}
  - {name: page, run: x}
)"));
  const Flow& a = project->flows[0];
  const Flow& b = project->flows[1];
  const Flow& page = project->flows[2];
  EXPECT_EQ(project->max_store_size, int64_t{2} << 30);
  EXPECT_EQ(project->concurrency_groups.at("db"), 2);
  EXPECT_EQ(FirstTick(a.entries.at(0)), "2027-01-01T01:00:00Z");
  EXPECT_EQ(a.entries[0].catch_up.window, absl::InfiniteDuration());
  EXPECT_EQ(a.timeout, absl::Hours(1));
  EXPECT_EQ(a.policy->retry.attempts, 3);
  EXPECT_EQ(a.policy->retry.backoff, Retry().backoff);
  EXPECT_EQ(a.policy->success_within, absl::Hours(26));
  EXPECT_EQ(a.policy->alerts().front().flow, "page");
  EXPECT_EQ(b.entries.at(0).timetable.expression(), "@hourly");
  EXPECT_EQ(b.timeout, std::nullopt);
  EXPECT_TRUE(b.policy->alerts().empty());
  EXPECT_EQ(b.policy->retention.age, absl::Hours(7 * 24));
  EXPECT_EQ(b.policy->retention.runs, 5);
  EXPECT_EQ(b.policy->overlap, Overlap::kQueue);
  EXPECT_EQ(b.policy->retry.delay, absl::Seconds(5));
  EXPECT_EQ(b.policy->on_interrupt, OnInterrupt::kRerun);
  EXPECT_FALSE(b.active);
  EXPECT_TRUE(page.entries.empty());
  EXPECT_TRUE(page.policy->alerts().empty());
  EXPECT_EQ(page.policy->success_within, std::nullopt);
}

TEST(Load, ReadsSourcesTimesBoundsAndCalendars) {
  const auto project = Expect(LoadText(R"(
connectors: [{name: clock, type: cron}]
calendars: [{name: uk, closedWeekdays: [Sat, Sun], closedDates: 2027-01-01}]
flows:
  - name: f
    sources:
      - name: twice
        connector: clock
        settings:
          times: [{hour: 9, minute: 0}, {mode: custom, cronExpression: "0 9 * * *"}]
          catchUp: false
          jitter: 30s
      - type: cron
        settings:
          schedule: CRON_TZ=Asia/Tokyo 0 12 * * *
          startAt: 2027-01-01 08:00
          endAt: 2027-03-01
          calendar: {name: uk, onClosed: skip}
          name: north
          payload: settings.name
          runAs: {withSecret: key}
    run: x
)"));
  const std::vector<Entry>& entries = project->flows[0].entries;
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(entries[1].key, entries[0].key + " #2");
  EXPECT_EQ(entries[0].source->name, "twice");
  EXPECT_EQ(entries[1].catch_up.max, 0);
  EXPECT_EQ(entries[1].jitter, absl::Seconds(30));
  EXPECT_EQ(WriteInstant(*entries[2].timetable.start_at()), "2026-12-31T23:00:00Z");
  EXPECT_EQ(WriteInstant(*entries[2].timetable.end_at()), "2027-03-01T14:59:59Z");
  EXPECT_EQ(FirstTick(entries[2]), "2027-01-04T03:00:00Z");
  EXPECT_EQ(expr::ToText(*entries[2].source->settings.Find("name")), "north");
  EXPECT_THAT(project->secret_names, ElementsAre("key"));
  EXPECT_TRUE(project->connectors.empty());
}

TEST(Load, FlowsShareEqualPartsButHashTheirOwnNames) {
  const auto project = Expect(LoadText(R"(
flows:
  - {name: a, schedule: 0 9 * * THU, process: &blocks [{run: x}]}
  - {name: b, schedule: 0 9 * * THU, process: *blocks}
  - {name: c, schedule: H H H * * *, run: x}
  - {name: d, schedule: H H H * * *, run: x}
)"));
  const std::deque<Flow>& flows = project->flows;
  EXPECT_EQ(&flows[0].entries[0].timetable.plan(), &flows[1].entries[0].timetable.plan());
  EXPECT_EQ(flows[0].entries[0].source, flows[1].entries[0].source);
  EXPECT_EQ(flows[0].process, flows[1].process);
  EXPECT_NE(FirstTick(flows[2].entries[0]), FirstTick(flows[3].entries[0]));
}

TEST(Load, MergesArgumentsOverProfilesInOrder) {
  const std::string text = R"(
profiles:
  one: {configuration: {arguments: {a: 1, m: {x: 1, y: 1}, l: [1]}}}
  two: {arguments: {m: {y: 2}, l: [2]}}
flows:
  - {name: f, schedule: "@daily", activeProfiles: [one, two], arguments: {m: {z: 3}}, run: x}
  - {name: g, activeProfiles: two, run: x}
)";
  const auto project = Expect(LoadText(text));
  EXPECT_EQ(expr::ToJson(project->flows[0].entries[0].source->arguments),
            R"({"a":1,"m":{"x":1,"y":2,"z":3},"l":[2]})");
  EXPECT_EQ(expr::ToJson(project->flows[1].arguments), R"({"m":{"y":2},"l":[2]})");

  LoadOptions options = TestOptions();
  options.profiles = {"one"};
  EXPECT_EQ(expr::ToJson(Expect(LoadText(text, {}, options))->flows[1].arguments),
            R"({"a":1,"m":{"x":1,"y":1},"l":[1]})");
  options.profiles = {"twp"};
  EXPECT_EQ(Render(LoadText(text, {}, options).diagnostics),
            "jobs.yaml: error: there is no profile named \"twp\"\n  hint: did you mean \"two\"?\n");
}

TEST(Load, BlocksTakeSettingsFromEitherPlaceAndFromProcessors) {
  const auto project = Expect(LoadText(R"(
connectors:
  - name: api
    type: http-client
    settings: {baseURL: {secret: url}, headers: {x-key: {secret: key}}, auth: {token: t0ken}}
processors:
  - {name: say, type: log, settings: {message: '"a"', level: WARN}}
flows:
  - name: f
    x-note: anything
    process:
      - {ref: say, name: mine, settings: {message: secret("third")}}
      - {type: set-variable, name: label, settings: {name: v, value: null}}
      - {type: rest, connector: api, retry: 2}
      - run: {command: x, timeout: 5s, env: {N: 1}}
      - type: fork
        branches: [{name: one, process: [{run: a}]}, [{type: flow-ref, flow: f}]]
)"));
  const Steps& steps = project->flows[0].process;
  EXPECT_EQ(steps->at(0).label, "mine");
  EXPECT_EQ(SettingsOf(steps)["message"].expr().source(), "secret(\"third\")");
  EXPECT_EQ(SettingsOf(steps)["level"].text(), "warn");
  EXPECT_EQ(SettingsOf(steps, 1)["name"].text(), "v");
  EXPECT_EQ(SettingsOf(steps, 1)["value"].expr().source(), "null");
  EXPECT_EQ(SettingsOf(steps, 2)["connector"].connector(), &project->connectors[0]);
  EXPECT_EQ(steps->at(2).timeout, absl::Seconds(30));
  EXPECT_EQ(steps->at(2).retry.attempts, 2);
  EXPECT_EQ(steps->at(3).timeout, absl::Seconds(5));
  EXPECT_EQ(SettingsOf(steps, 3)["env"]["N"].expr().source(), "1");
  const std::vector<Settings>& branches = SettingsOf(steps, 4)["branches"].items();
  EXPECT_EQ(SettingsOf(branches.at(0).steps())["command"].text(), "a");
  EXPECT_EQ(SettingsOf(branches.at(1).steps())["flow"].flow(), &project->flows[0]);
  EXPECT_EQ(project->connectors[0].settings["limit"].number(), 1 << 20);
  EXPECT_THAT(project->secret_names, ElementsAre("url", "key", "third"));
  EXPECT_THAT(project->credentials, ElementsAre("t0ken"));
}

TEST(Load, ALonePlaceholderIsReadAsYaml) {
  const auto project = Expect(LoadText(R"(
env:
  - {name: T_PORT, default: "80"}
  - {name: T_LIST, default: "[a, '${T_PORT}']"}
  - {name: T_ODD, default: "{a: 1} #b"}
  - {name: T_WHEN, default: "*/5 * * * *"}
  - {name: T_EMPTY, default: ""}
connectors:
  - name: c
    type: http-client
    settings:
      baseURL: http://h:${T_PORT}/${T_PORT}/${not a name}
      port: "${T_PORT}"
      scopes: ${T_LIST}
      auth: {token: "${T_ODD}"}
flows:
  - name: f
    schedule: ${T_WHEN}
    arguments: {port: "${T_PORT}", empty: "${T_EMPTY}"}
    run: x
)"));
  const Settings& settings = project->connectors[0].settings;
  EXPECT_EQ(settings["baseURL"].text(), "http://h:80/80/${not a name}");
  EXPECT_EQ(settings["port"].number(), 80);
  EXPECT_THAT(settings["scopes"].texts(), ElementsAre("a", "${T_PORT}"));
  EXPECT_EQ(settings["auth"]["token"].text(), "{a: 1} #b");
  const Entry& entry = project->flows[0].entries.at(0);
  EXPECT_EQ(entry.timetable.expression(), "*/5 * * * *");
  EXPECT_EQ(expr::ToJson(entry.source->arguments), R"({"port":80,"empty":""})");
}

class OnDisk : public testing::Test {
 protected:
  ~OnDisk() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& name, const std::string& text) {
    const std::filesystem::path path = directory_ + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  const std::string root_ = std::filesystem::temp_directory_path() / RandomHex(8);
  const std::string directory_ = root_ + "/shop";
};

TEST_F(OnDisk, ADirectoryIsOneProjectThatLoadsAgainFromItsStoredFiles) {
  Write("a.yaml", "flows: [{name: a, schedule: '0 9 * * *', process: [{ref: page}]}]");
  Write("b.yml",
        "resources: {templates: [{resource: ./t/page.tmpl, as: page}]}\n"
        "processors: [{name: page, type: render, id: page}]");
  Write("t/page.tmpl", "{{ body }}");
  for (const char* ignored : {"a_test.yaml", ".hidden.yaml", "sub/c.yaml", "notes.txt"}) {
    Write(ignored, "not: [valid");
  }
  const Loaded loaded = LoadPath(directory_ + "/", {&TestCatalog(), "Asia/Tokyo"});
  const ProjectFiles files = Expect(loaded)->files;
  EXPECT_EQ(loaded.project->name, "shop");
  EXPECT_THAT(files.contents, ElementsAre(Key("a.yaml"), Key("b.yml"), Key("t/page.tmpl")));
  EXPECT_THAT(loaded.watched_paths,
              ElementsAre(directory_, directory_ + "/a.yaml", directory_ + "/b.yml",
                          directory_ + "/t/page.tmpl"));

  std::filesystem::remove_all(root_);
  const auto again = Expect(LoadFiles(files, {&TestCatalog()}));
  EXPECT_EQ(again->files, files);
  EXPECT_EQ(again->flows[0].entries.at(0).timetable.zone_name(), "Asia/Tokyo");
}

TEST_F(OnDisk, VariablesComeFromTheProcessThenFilesThenDefaults) {
  Write("jobs.yaml", R"(
env: [T_A, T_B, T_C, {name: T_D, default: d}, {name: T_D, default: later}, T_UNSET]
resources: {env: [one.env, missing.env, two.env]}
flows: []
)");
  Write(".env", "\xEF\xBB\xBFT_C = \"c = 1\"\r\n# note\r\n\r\nT_B=weak\r\n");
  Write("one.env", "T_B=one\n");
  Write("two.env", "export T_B='two'\nT_A=file\n");
  setenv("T_A", "process", 1);
  const Loaded loaded = LoadPath(directory_ + "/jobs.yaml", TestOptions());
  unsetenv("T_A");
  EXPECT_EQ(expr::ToJson(Expect(loaded)->env),
            R"({"T_A":"process","T_B":"two","T_C":"c = 1","T_D":"d"})");
  EXPECT_THAT(loaded.project->files.contents, ElementsAre(Key("jobs.yaml")));
  EXPECT_THAT(loaded.watched_paths, Contains(directory_ + "/missing.env"));
}

TEST_F(OnDisk, ReadsEnvFilesAsPeopleWriteThemOrAsks) {
  Write("jobs.yaml", "{env: [T_A, T_B, T_C, T_D], flows: []}");
  const auto load = [&](const std::string& text) {
    Write(".env", text);
    const Loaded loaded = LoadPath(directory_ + "/jobs.yaml", TestOptions());
    return loaded.project ? expr::ToJson(loaded.project->env) : Render(loaded.diagnostics);
  };
  EXPECT_EQ(load("T_A='a #1' # note\rexport\tT_B=\"x\nT_A=\n\"\nT_C=#fff\nT_D='d\nOTHER=1 # note"),
            R"({"T_A":"a #1","T_B":"x\nT_A=\n","T_C":"#fff","T_D":"'d"})");
  EXPECT_THAT(load("T_B='x\r\ny'\r\nT_A=secret # note"),
              testing::AllOf(HasSubstr(".env:3:1: error: the # may start"),
                             testing::Not(HasSubstr("secret"))));
  EXPECT_THAT(load(std::string("\xFF\xFE"
                               "T\0_\0A\0=\0x\0",
                               12)),
              HasSubstr("as UTF-8"));
}

TEST_F(OnDisk, SaysWhatIsWrongWithThePathOrAcrossFiles) {
  const auto errors = [&] { return Render(LoadPath(directory_, TestOptions()).diagnostics); };
  EXPECT_THAT(errors(), HasSubstr("No such file or directory"));
  Write("notes.txt", "");
  EXPECT_EQ(errors(), directory_ + ": error: the directory has no .yaml or .yml file\n");
  Write("a.yaml", "service: {}\nflows: [{name: f, run: x}]");
  Write("b.yaml", "service: {}\nflows: [{name: f, run: x}]");
  EXPECT_THAT(errors(),
              HasSubstr("b.yaml:1:1: error: only one file of a project may have service"));
  EXPECT_THAT(errors(), HasSubstr("the first is at " + directory_ + "/a.yaml:2\n"));
}

TEST(Describe, TheSchemaAndTheReferenceComeFromTheDeclarations) {
  const StatusOr<expr::Value> schema = expr::FromJson(JsonSchema(TestCatalog()));
  ASSERT_TRUE(schema.ok());
  const expr::Value& definitions = *schema->Find("definitions");
  EXPECT_NE(definitions.Find("flow")->Find("properties")->Find("catchUp"), nullptr);
  EXPECT_EQ(definitions.Find("block")->Find("allOf")->AsList().size(), TestCatalog().blocks.size());
  const std::string page = ReferenceMarkdown(TestCatalog());
  EXPECT_THAT(page, HasSubstr("| `retry.delay` | a duration | `1s` | The wait before"));
  EXPECT_THAT(page, HasSubstr("| `level` | `debug`, `info` or `warn` | `info` |"));
}

}  // namespace
}  // namespace cronwright::config
