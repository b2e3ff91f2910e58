# Records each outcome of RSpec, minitest and test-unit. launches.py describes the report.
#
# Ruby loads this before anything else. It requires nothing, not even json, since that would fix
# the version of a gem before Bundler has chosen it.
module RelayReport
  # The report of one run of a runner.
  class Launch
    # Out of the environment meanwhile, so that a runner started by the tests reports nothing.
    def self.begin(runner)
      folder = ENV.delete("RELAY_TEST_REPORTS")
      new(folder, runner) if folder
    end

    def initialize(folder, runner)
      @folder = folder
      @path = File.join(folder, "#{(Time.now.to_f * 1000).to_i}-#{Process.pid}.jsonl")
      write(runner: runner, cwd: Dir.pwd)
    end

    def record(file, name, result, detail = "")
      RelayReport.failed_in = Process.pid if result == "failed"
      write(file: file.to_s, name: name, result: result, detail: detail.to_s[0, 1500])
    end

    def finish(planned = 0)
      write(finished: true, planned: planned)
      ENV["RELAY_TEST_REPORTS"] = @folder
    end

    private

    def write(record)
      pairs = record.map { |key, value| "\"#{key}\": #{json(value)}" }
      File.open(@path, "ab") { |file| file.puts("{#{pairs.join(', ')}}") }
    end

    def json(value)
      return value.to_s unless value.is_a?(String)

      text = value.dup.force_encoding("UTF-8").scrub
      "\"#{text.gsub(/["\\\x00-\x1f]/) { |character| format('\\u%04x', character.ord) }}\""
    end
  end

  class << self
    attr_accessor :failed_in, :rspec_launch, :test_unit_launch

    # A second run must have the order of the first.
    def seed
      ENV.fetch("RELAY_TEST_SEED").to_i
    end

    def file_of(test_class, method_name)
      test_class.instance_method(method_name).source_location&.first
    rescue NameError
      ""
    end
  end

  module RSpecRunner
    def run(*)
      launch = Launch.begin("rspec")
      return super unless launch

      RelayReport.rspec_launch = launch
      # Not `seed=`, which would also turn the random order on.
      configuration.ordering_manager.instance_variable_set(:@seed, RelayReport.seed)
      super.tap { launch.finish(world.example_count) }
    end
  end

  module RSpecConfiguration
    def fail_fast
      RelayReport.rspec_launch ? false : super
    end

    private

    # RSpec would run no example at all once a file has failed to load.
    def load_file_handling_errors(method, file)
      launch = RelayReport.rspec_launch
      return super unless launch && method == :load && !RSpec.world.wants_to_quit

      super
      launch.record(file, "", "failed", "It could not be loaded.") if RSpec.world.wants_to_quit
      RSpec.world.wants_to_quit = false
    end
  end

  module RSpecReporter
    def example_finished(example)
      if equal?(RSpec.configuration.reporter) && (launch = RelayReport.rspec_launch)
        result = example.execution_result.status.to_s.sub("pending", "skipped")
        groups = example.example_group.parent_groups.reverse.map(&:description)
        # An example with no name is named after its matcher, which differs when it fails.
        title = example.metadata[:description_args].first || "example"
        file = example.metadata[:rerun_file_path]
        launch.record(file, [*groups, title].join(" > "), result, example.exception&.message)
      end
      super
    end
  end

  module MinitestOptions
    def process_args(args = [])
      super(["--seed", RelayReport.seed.to_s, *args])
    end
  end

  module MinitestReporter
    def start
      @relay_launch = Launch.begin("minitest")
      super
    end

    def record(test)
      result = "passed"
      result = test.skipped? ? "skipped" : "failed" unless test.passed?
      # minitest/spec numbers its tests, so a new one would rename all that follow.
      name = "#{test.klass}::#{test.name.to_s.sub(/\Atest_\d{4}_/, '')}"
      detail = result == "failed" ? test.failure.message : ""
      @relay_launch&.record(test.source_location.first, name, result, detail)
      super
    rescue Interrupt
      # That is how Rails stops at the first failure.
      raise unless @relay_launch && result == "failed"
    end

    def report
      @relay_launch&.finish
      super
    end
  end

  module TestUnitMediator
    def run(*)
      launch = Launch.begin("testunit")
      return super unless launch

      RelayReport.test_unit_launch = launch
      super.tap { launch.finish }
    end
  end

  module TestUnitCase
    def run(result, *)
      earlier = result.faults.size
      super
    ensure
      faults = result.faults.drop(earlier).reject { |fault| fault.label == "Notification" }
      failure = faults.find { |fault| %w[Failure Error].include?(fault.label) }
      outcome = failure ? "failed" : (faults.empty? ? "passed" : "skipped")
      title = "#{self.class.name}::#{respond_to?(:local_name) ? local_name : method_name}"
      file = RelayReport.file_of(self.class, method_name)
      # A test that is declared with `test "name" do` is a method of test-unit's own making.
      file = self[:source_location]&.first || file
      RelayReport.test_unit_launch&.record(file, title, outcome, failure&.long_display)
    end
  end

  module TestUnitResult
    # That is how --stop-on-failure ends a run.
    def stop; end
  end

  EXTENSIONS = {
    "RSpec::Core::Runner" => RSpecRunner,
    "RSpec::Core::Configuration" => RSpecConfiguration,
    "RSpec::Core::Reporter" => RSpecReporter,
    "Minitest::CompositeReporter" => MinitestReporter,
    "Test::Unit::UI::TestRunnerMediator" => TestUnitMediator,
    "Test::Unit::TestCase" => TestUnitCase,
    "Test::Unit::TestResult" => TestUnitResult
  }.freeze
  NAME_OF = Module.instance_method(:name)

  def self.extend_if_known(namespace)
    name = NAME_OF.bind(namespace).call
    namespace.prepend(EXTENSIONS[name]) if EXTENSIONS.key?(name)
    namespace.singleton_class.prepend(MinitestOptions) if name == "Minitest"
  end

  if ENV["RELAY_TEST_REPORTS"]
    # A `ruby -r` of the project's own comes before this file, and may have loaded the runner.
    ObjectSpace.each_object(Module).to_a.each { |namespace| extend_if_known(namespace) }
    # The others are extended as they are defined, so none has to be loaded early.
    TracePoint.trace(:class) { |point| extend_if_known(point.self) }

    # Registered first, so it runs after the runners' own.
    at_exit do
      if failed_in == Process.pid && ENV["RELAY_TEST_GO_ON"]
        $stdout.flush
        exit!(0)
      end
    end
  end
end
