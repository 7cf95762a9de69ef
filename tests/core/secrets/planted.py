"""Made-up secrets in the places where projects keep them, and code that only looks alike.

Each row is a file's name and its text, with § where the value goes.
"""

import random
import string

from xreview_tui.core.languages import syntax_of
from xreview_tui.core.masking import mask
from xreview_tui.core.secrets import search

PLACES = [
    ("settings.py", 'DATABASES = {"default": {"USER": "app", "PASSWORD": "§"}}'),
    ("settings.py", "SECRET_KEY = '§'"),
    ("settings.py", 'SECRET_KEY = (\n    "§"\n)'),
    ("settings.py", 'password: str = "§"'),
    ("settings.py", 'PASSWORD = os.environ.get("DB_PASSWORD", "§")'),
    ("settings.py", 'app.config["SECRET_KEY"] = b"§"'),
    ("db.py", 'connect(host="db", user="app", passwd="§")'),
    ("db.py", 'connect("host=db user=app password=§ dbname=shop")'),
    ("db.py", 'URL = "postgres://app:§@db/shop"'),
    ("db.py", 'URL = f"redis://:§@{host}:6379/0"'),
    ("client.py", 'get(url, auth=("deploy", "§"))'),
    ("client.py", 'smtp.login("ops@shop.test", "§")'),
    ("client.py", 'if given_password == "§":'),
    ("client.py", "# staging password: §"),
    ("config.js", "const dbPassword = '§';"),
    ("config.js", "module.exports = { clientSecret: `§` };"),
    ("config.js", "const secret = process.env.JWT_SECRET || '§';"),
    ("config.ts", "private readonly apiKey: string = '§';"),
    ("main.go", 'password := "§"'),
    ("main.go", 'var adminPassword string = "§"'),
    ("main.go", 'var jwtSecret = []byte("§")'),
    ("main.go", 'sql.Open("mysql", "app:§@tcp(db:3306)/shop")'),
    ("main.rs", 'const DB_PASSWORD: &str = "§";'),
    ("main.rs", 'password: String::from("§"),'),
    ("Db.java", 'source.setPassword("§");'),
    ("Db.java", 'props.put("password", "§");'),
    ("Db.java", 'String url = "jdbc:mysql://db/shop?user=app&password=§";'),
    ("Db.java", 'String url = "jdbc:oracle:thin:app/§@db:1521:shop";'),
    ("Db.cs", 'var c = "Server=db;User Id=sa;Password=§;Encrypt=true";'),
    ("Db.kt", 'storePassword = "§"'),
    ("wifi.c", '#define WIFI_PASSWORD "§"'),
    ("db.cpp", 'std::string db_password{"§"};'),
    ("Db.java", 'getConnection(url, "app", "§");'),
    ("wifi.c", 'static const char password[] = "§";'),
    ("wp-config.php", "define('DB_PASSWORD', '§');"),
    ("database.php", "'password' => '§',"),
    ("mailer.rb", ":password => '§'"),
    ("prod.exs", 'secret_key_base: "§",'),
    ("load.r", 'db_pass <- "§"'),
    ("users.sql", "CREATE USER app WITH PASSWORD '§';"),
    ("users.sql", "CREATE USER 'app'@'%' IDENTIFIED BY '§';"),
    ("main.tf", 'master_password = "§"'),
    ("main.tf", 'variable "db_password" {\n  type = string\n  default = "§"\n}'),
    ("compose.yml", "    environment:\n      POSTGRES_PASSWORD: §\n"),
    ("compose.yml", "    environment:\n      - MYSQL_ROOT_PASSWORD=§\n"),
    ("compose.yml", "      - REDIS_PASSWORD=${REDIS_PASSWORD:-§}\n"),
    ("pod.yaml", "- name: DB_PASSWORD\n  value: §\n"),
    ("values.yaml", "adminPassword: '§' # rotate"),
    ("values.yaml", "password: >-\n  §\n"),
    ("app.properties", "spring.datasource.password=§"),
    ("app.ini", "[smtp]\r\npassword = §\r\n"),
    ("app.toml", 'api_token = "§"'),
    ("app.json", '{"Mail": {"Password": "§"}}'),
    ("note.ipynb", '"source": ["password = \\"§\\"\\n"]'),
    ("pom.xml", "<password>§</password>"),
    ("web.config", '<add key="SmtpPassword" value="§" />'),
    ("Info.plist", "<key>APIKey</key>\n<string>§</string>"),
    ("redis.conf", "requirepass §"),
    ("Dockerfile", "ENV DB_PASSWORD §"),
    ("Makefile", "DEPLOY_PASSWORD ?= §"),
    ("deploy.sh", "export PGPASSWORD='§'"),
    ("deploy.sh", "PGPASSWORD=§ psql -h db"),
    ("deploy.sh", "mysql -u root -p§ shop"),
    ("deploy.sh", "helm registry login --password § host"),
    ("deploy.sh", "curl -u deploy:§ https://ci.shop.test"),
    ("deploy.ps1", '$password = "§"'),
    ("Api.cs", 'public string Password { get; set; } = "§";'),
    ("Api.cs", 'var c = @"Server=db;\n  Password=§;";'),
    ("main.tf", "user_data = <<-EOT\n  export DB_PASSWORD=§\n  EOT\n"),
    ("big.json", "{" + '"key":"value",' * 401 + '"password":"§"}'),
    ("mail.env.example", "MAIL=smtp://me@shop.test:§@mail:587"),
    ("setup.sh", "echo 'root:§' | chpasswd"),
    ("settings.py", 'api_key: str = Field(default="§")'),
    ("seed.py", 'create_superuser("admin", "ops@shop.test", "§")'),
    ("db.php", "new PDO('mysql:host=db;dbname=shop', 'root', '§');"),
    ("db.php", "$db = mysqli_connect('db1.shop.test', 'app', '§', 'shop');"),
    ("seed.sql", "INSERT INTO users (name, password) VALUES ('ops', '§');"),
    ("parameters.json", '"adminPassword": {\n  "value": "§"\n}'),
    ("Db.vb", 'Dim password As String = "§"'),
    ("Jwt.java", '@Value("${jwt.secret:§}")'),
    ("build.gradle", 'buildConfigField "String", "API_KEY", "\\"§\\""'),
    ("site.xml", "<name>store.password</name>\n<value>§</value>"),
    ("Manifest.xml", '<meta-data android:name="shop.API_KEY" android:value="§"/>'),
    ("haproxy.cfg", "stats auth admin:§"),
    ("ldap.conf", "bindpw §"),
    ("NOTES.md", "It's set with password='§'."),
    ("NOTES.md", "**Password:** `§`"),
    ("NOTES.md", "The root password is `§`."),
]
TOKEN_PLACES = [
    ("api.sh", 'curl -H "Authorization: Bearer §" "$URL"'),
    ("api.sh", "curl -H 'X-Api-Key: §' \"$URL\""),
    ("api.py", 'headers = {"Authorization": "Basic §"}'),
    ("api.py", 'get("https://maps.shop.test/v1?q=a&access_token=§")'),
    ("api.py", 'init(dsn="https://§@errors.shop.test/4")'),
    ("api.js", "jwt.sign(claims, '§', { algorithm: 'HS256' })"),
    ("keys.py", 'ENCRYPTION_KEY = bytes.fromhex("§")'),
    ("mail.go", 'smtp.PlainAuth("", "ops@shop.test", "§", "mail.shop.test")'),
    ("bot.py", 'API_HASH = "§"'),
    ("cassette.yml", "Cookie:\n- session=§"),
    ("api.js", "const MAILGUN_KEY = '§'"),
    ("Api.cs", 'new AuthenticationHeaderValue("Bearer", "§");'),
    ("api.http", "Cookie: session=§"),
    ("store.cs", '"AccountName=shop;AccountKey=§;EndpointSuffix=x"'),
    ("docker.json", '{"auths": {"host": {"auth": "§"}}}'),
    ("ci.yml", "  token: §"),
    ("aws.cfg", "aws_secret_access_key = §"),
]
CHOSEN = ["hunter22", "Summer2024!", "Tr0ub4dor_3", "P4ssw0rd.shop", "Cm3madeUp8Xy", "admin2291"]
CHOSEN += ["Oslo.Fjord7", "redpanda_42", "dragon-fruit-88", "maple5360-cobalt"]

LOOK_ALIKES = [
    ("a.py", "connect(password=password, token=access_token2, secret=load_secret2(path))"),
    ("a.py", "password: SecretStr = Field(min_length=12)"),
    ("a.py", "login(password=hashedPassword2, api_key=settings.API_KEY_V2)"),
    ("a.py", 'password = os.environ["DB_PASSWORD"]'),
    ("a.py", 'URL = f"postgres://{user}:{password}@{host}/shop"'),
    ("a.py", 'URL = "postgres://%s:%s@db/shop" % (user, word)'),
    ("a.py", 'query = "password="+word2+"&next=1"'),
    ("a.py", 'PASSWORD_HASHER = "django.contrib.auth.hashers.PBKDF2PasswordHasher"'),
    ("a.py", 'RESET_PASSWORD = "account_recovery"'),
    ("a.py", 'fields = ("password", "password2", "email")'),
    ("a.py", 'errors = {"password": "Enter at least 12 characters."}'),
    ("a.py", 'password = "test-password-123"'),
    ("a.py", 'signing_key = "rs256_signer"'),
    ("a.py", 'password = CharField("Password", max_length=128)'),
    ("a.java", '@Value("${jwt.secret:}") String a; @Value("${db.password:changeme}") String b;'),
    ("a.js", "write('mysql_native_password', 'latin1'); generate_private_key('Ed25519');"),
    ("a.py", 'api_key = "your_api_key_here"'),
    ("a.py", 'cache_key = "5f4dcc3b5aa765d61d8327deb882cf99"'),
    ("a.py", 'PASSWORD = r"^(?=.*[a-z]).{8,}$"'),
    ("a.py", 'if update_password == "always":'),
    ("a.py", 'bypass = "proxy4internal"'),
    ("a.py", "# To try again, pass `retries=3`."),
    ("a.py", "token, value = get_domain2(value[1:])"),
    ("a.py", 'glob("data/*.csv")\nconnect(api_key=args.s3key, secret=oauth2Secret)'),
    ("a.js", "load('/*');\nif (token==tok3n+1) go();"),
    ("a.html", "<script>start({secret: cfg.s3Secret})</script>"),
    ("a.php", "'password' => 'required|min:8|confirmed',"),
    ("a.config", "System.Web, PublicKeyToken=b77a5c561934e089"),
    ("a.py", 'password = "' + "username_" * 40 + '"'),
    ("a.ts", "interface Login { password: string; token: Base64Url2 }"),
    ("a.ts", "const headers = { Authorization: `Bearer ${token}` };"),
    ("a.ts", "if (typeof password === 'function') sign(privateKey, 'base64');"),
    ("a.rb", 'url = "redis://:#{password}@cache"'),
    ("de.json", '{"password": "Passwort", "secret": "Geheimnis", "token": "Zugangsschlüssel"}'),
    ("a.json", '{"password": null, "pass": 20250101, "password_length": 128}'),
    ("a.yml", "password: ${{ secrets.DB_PASSWORD }}"),
    ("a.yml", "apiKey: '%env(MAILER_API_KEY)%'"),
    ("a.yml", "password: {{ vault_db_password }}"),
    ("a.yml", "password: <%= ENV['DB_PASSWORD'] %>"),
    ("a.yml", "password: !vault |\npasswd: *shared\nsecret: &shared"),
    ("a.yml", "POSTGRES_PASSWORD: postgres\nPASSWORD_FILE: /run/secrets/db1"),
    ("a.yml", "password: Must have 12 characters"),
    ("a.yml", "url: postgres://user:password@localhost:5432/shop"),
    ("a.sh", 'PASSWORD=$(cat /run/secrets/db1); TOKEN="$CI_JOB_TOKEN"; mysql -p"$DB_PASS1"'),
    ("a.sh", "OLDPWD=/srv/app2; git clone ssh://git@host:2222/repo"),
    ("a.md", "Set `password: <your password>`, or API_KEY=xxxxxxxxxxxxxxxx. A token is base64."),
    ("a.md", "Use AKIAIOSFODNN7EXAMPLE, and see npm_config_registry_for_the_scoped_packages_v2."),
]


def mask_of(data, name="file", key=b"key"):
    return mask(data, search.find(search.narrowed(data)[0], syntax_of(name.encode())), key)


def masked(text, name="file"):
    return mask_of(text.encode(), name).data.decode()


def generated(seed, length, alphabet=string.ascii_letters + string.digits):
    """With a digit, as a generator of passwords makes sure."""
    chance = random.Random(seed)
    characters = [*chance.choices(alphabet, k=length - 1), chance.choice(string.digits)]
    chance.shuffle(characters)
    return "".join(characters)


def planted():
    """Each place with several values: a file's name, its text, and the value."""
    for number, (name, text) in enumerate(PLACES):
        symbols = string.ascii_letters + string.digits + "!%^*_+-~"
        values = [
            generated(number, 12),
            generated(number, 20, symbols),
            CHOSEN[number % len(CHOSEN)],
        ]
        yield from ((name, text.replace("§", value), value) for value in values)
    for number, (name, text) in enumerate(TOKEN_PLACES):
        for value in (generated(number, 40), generated(number, 32, "0123456789abcdef")):
            yield name, text.replace("§", value), value
